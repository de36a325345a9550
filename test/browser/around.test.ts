import { expect, test } from "bun:test";
import { html, startSite } from "../support/site.ts";
import { slow, startRig } from "./rig.ts";

const { visit, connect } = await startRig();

test.concurrent("a hung tab is an error, and the next action works", async () => {
  await using page = await visit('<button onclick="for (;;);">Spin</button>');
  expect(await page.refusal("click", { target: "Spin" })).toContain("The page hung");
  expect(await page.call("open", { url: page.site.url })).toContain('button "Spin"');
});

test.concurrent("alerts are reported and closed; confirms and prompts wait for an answer", async () => {
  await using page =
    await visit(`<script>alert("Welcome")</script><button onclick="alert('Saved'); got('after')">Alert</button>
    <button onclick="got(confirm('Delete it?'))">Confirm</button><button onclick="setTimeout(() => this.after(prompt('Name?', 'Bob')), 50)">Prompt</button>`);
  expect(page.view).toContain('An alert dialog said "Welcome"');
  expect(await page.click("Alert")).toContain('An alert dialog said "Saved"');
  expect(await page.click("Confirm")).toBe(
    'Clicked button "Confirm".\nA confirm dialog is open: "Delete it?". Answer it with browser.dialog.',
  );
  expect(await page.snapshot()).toContain("Delete it?");
  expect(await page.refusal("click", { target: "Alert" })).toContain("browser.dialog");
  await page.call("dialog", { accept: false });
  await page.click("Confirm");
  await page.call("dialog", { accept: true });
  expect(await page.click("Prompt")).toContain('"Name?" (default "Bob")');
  expect(await page.call("dialog", { accept: true, text: "Ada" })).toContain("Ada");
  expect(await page.log()).toEqual(["after", false, true]);
  expect(await page.refusal("dialog", { accept: true })).toBe("No dialog is open.");
  await page.click("Confirm");
  expect(await page.call("open", { url: page.site.url })).toContain('button "Alert"');
});

test.concurrent("a leave-page warning is reported, and obeyed either way", async () => {
  await using page = await visit(
    '<script>onbeforeunload = (e) => e.preventDefault()</script><a href="/next">Leave</a>',
    { "/next": "Arrived" },
  );
  expect(await page.click("Leave")).toContain("leave-page warning");
  expect(await page.call("dialog", { accept: false })).not.toContain("Arrived");
  expect(await page.call("open", { url: `${page.site.url}/next` })).toContain("leave-page warning");
  expect(await page.call("dialog", { accept: true })).toContain("Arrived");
});

test.concurrent("new tabs and popups become current, and a closed one gives way", async () => {
  await using page = await visit(
    `<a href="/slow" target="_blank">Tab</a><button onclick="window.open('/popup')">Popup</button>`,
    {
      "/slow": slow(300, "<h1>Second</h1>", "text/html"),
      "/popup": `<button onclick="opener.document.body.append('Signed in'); window.close()">Allow</button>`,
    },
  );
  expect(await page.click("Popup")).toMatch(/A new tab opened.*button "Allow"/s);
  expect(await page.click("Allow")).toMatch(/^Clicked button "Allow".*Signed in/s);
  expect(await page.click(page.ref('link "Tab"'))).toContain("# Second");
});

test.concurrent("downloads are awaited, blobs too", async () => {
  await using page = await visit(
    `<a href="/report">Report</a><a href="/report" target="_blank">Aside</a><button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['a,b'])), download: 'rows.csv' }).click()">Export</button>`,
    {
      "/report": () => new Response("data", { headers: { "content-disposition": "attachment; filename=report.txt" } }),
    },
  );
  expect(await page.click("Export")).toContain('Downloaded "rows.csv"');
  expect(await page.click("Report")).toContain('Downloaded "report.txt"');
  expect(await page.click("Aside")).toContain('Downloaded "report');
  expect(await page.call("open", { url: `${page.site.url}/report` })).toContain('Downloaded "report');
});

test.concurrent("HTTP and network errors are clear, and the next action works", async () => {
  const closed = startSite({});
  closed.stop();
  await using page = await visit(
    `<a href="/broken">Broken</a><a href="/nothing">Nothing</a><button onclick="fetch('/broken', { method: 'POST' })">Save</button><a href="${closed.url}">Dead</a>`,
    {
      "/broken": () => html("<h1>Out of order</h1>", { status: 500 }),
      "/bare": () => new Response(null, { status: 503 }),
      "/nothing": () => new Response(null, { status: 204 }),
      "/loop": () => Response.redirect("/loop"),
    },
  );
  const { url } = page.site;
  expect(await page.click("Save")).toContain(`POST ${url}/broken (HTTP 500)`);
  expect(await page.click("Nothing")).toContain("Nothing changed");
  expect(await page.click("Broken")).toMatch(/HTTP 500.*Out of order/s);
  expect(await page.call("back")).toContain('link "Broken"');
  expect(await page.refusal("click", { target: "Dead" })).toMatch(/^Clicked link "Dead"\. .*refused/);
  expect(await page.refusal("open", { url: `${url}/broken` })).toMatch(/HTTP 500.*Out of order/s);
  expect(await page.refusal("open", { url: `${url}/bare` })).toContain("HTTP 503");
  expect(await page.refusal("open", { url: `${url}/loop` })).toContain("redirects without end");
  expect(await page.refusal("open", { url: "about:version" })).toContain("refused");
  expect(await page.call("open", { url: url.replace("http://", "") })).toContain('link "Broken"');
});

test.concurrent("a certificate that is not trusted is named as the cause", async () => {
  const make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -";
  const pem = Bun.spawnSync(make.split(" ")).stdout.toString();
  const secure = startSite({ "/": "Secret" }, { tls: { key: pem, cert: pem } });
  await using page = await visit("Plain");
  expect(await page.refusal("open", { url: secure.url })).toContain("certificate is not trusted");
  expect(await page.call("open", { url: page.site.url })).toContain("Plain");
  secure.stop();
});

test.concurrent("back follows the page's own history, and says when there is none", async () => {
  await using page = await visit(
    `<p id="o">One</p><button onclick="history.pushState(1, '', '/two'); o.innerText = 'Two'">Next</button><script>onpopstate = () => setTimeout(() => (o.innerText = "One"), 50)</script>`,
  );
  expect(await page.click("Next")).toContain(`Page: ${page.site.url}/two`);
  expect(await page.call("back")).toContain("\nOne\n");
  expect(await page.refusal("back")).toContain("no earlier page");
});

test.concurrent("evaluate gives values and names what was thrown; acting needs a page", async () => {
  expect(await connect().refusal("click", { target: "Go" })).toContain("No page is open");
  await using page = await visit("<title>Shop</title>");
  expect(await page.call("evaluate", { expression: "await 0; ({ title: document.title })" })).toEqual({
    title: "Shop",
  });
  expect(await page.call("evaluate", { expression: "() => document.title" })).toBe("Shop");
  expect(await page.refusal("evaluate", { expression: "missing()" })).toContain(
    "ReferenceError: missing is not defined",
  );
});

test("a page has its size from its first script on, and a far corner of another site's frame takes a click", async () => {
  await using page = await visit(
    `<script>got([innerWidth, innerHeight, outerWidth, outerHeight, screen.width].join()); onresize = () => got("resized")</script>
    <iframe src="OTHER/frame" style="position: fixed; right: 0; bottom: 0"></iframe>`,
    { "/frame": `<button onclick="got('clicked')">Corner</button>` },
  );
  await page.click("Corner");
  expect(await page.log()).toEqual(["1280,720,1280,720,1920", "clicked"]);
});
