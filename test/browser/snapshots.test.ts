import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { changesBetween } from "../../src/browser/tab/snapshot/changes.ts";
import { defaultSnapshot, partSnapshot } from "../../src/browser/tab/snapshot/format.ts";
import { browserTools } from "../../src/browser/tools/index.ts";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join("");
const article = times(
  60,
  (at) =>
    `<h2>Chapter ${at}</h2>${times(5, (line) => `<p>Paragraph ${at}.${line} tells of the long road over the hills, and of the weather.</p>`)}`,
);

test("a long page shows its viewport and an outline, and can be searched, paged and had whole", async () => {
  await using page = await visit(`${article}<button onclick="this.after('Reached')">The end</button>`);
  expect(countTokens(page.view)).toBeLessThanOrEqual(2500);
  expect(page.view).toContain("Paragraph 0.0");
  expect(page.view).toMatch(/## Chapter 59 \(page \d\)/);
  expect(page.view).not.toContain("Paragraph 59.4");

  const full = await page.snapshot({ full: true });
  const count = Number(/page: 1 to (\d+)/.exec(page.view)[1]);
  const parts = [];
  for (let part = 1; part <= count; part++)
    parts.push(...(await page.snapshot({ page: part })).split("\n").slice(1, -1));
  expect(parts).toEqual(full.split("\n").slice(1));
  expect(await page.refusal("snapshot", { page: count + 1 })).toContain(`the last is ${count}`);

  const end = refOf(await page.snapshot({ find: "the END" }), 'button "The end"');
  expect(await page.click(end)).toBe(`Clicked button "The end".\n~ [${end}] button "The end" Reached`);
  expect(await page.snapshot()).toContain("Paragraph 59.4");
  expect(await page.call("scroll", { target: "Chapter 30" })).toContain("Paragraph 30.0");
});

test("a dialog at the end of a long page comes first in the budget", async () => {
  await using page = await visit(
    `${article}<div role="dialog" style="position:fixed;top:40%"><button>Accept</button></div>${article}`,
  );
  expect(page.view).toContain('button "Accept"');
});

test("a very long value does not push its form out of the view", async () => {
  await using page = await visit(
    `<textarea aria-label="Text">${"many words\n".repeat(3000)}</textarea><button>Save</button>${article}`,
  );
  expect(page.view).toContain('button "Save"');
});

test("an action gives only what changed", async () => {
  await using page = await visit(`<h1>List</h1><p>Intro</p><ul id="u"><li>One<li>Two<li>Three</ul><button>Idle</button>
    <button onclick="u.append(Object.assign(document.createElement('li'), { textContent: 'Four' })); u.firstChild.remove()">Step</button>`);
  expect(await page.click("Idle")).toBe('Clicked button "Idle".\nNothing changed on the page.');
  expect(await page.click("Step")).toBe('Clicked button "Step".\n- One\n+ Four');
});

test("a table of 5,000 rows is one line a row, and its last row can be worked", async () => {
  const rows = times(5000, (at) => `<tr><td>${at}<td>Customer ${at}<td><button onclick="got(${at})">Edit</button>`);
  await using page = await visit(`<table>${rows}</table>`);
  expect(countTokens(page.view)).toBeLessThanOrEqual(2500);
  const full = await page.snapshot({ full: true });
  expect(full.split("\n")).toHaveLength(5001);
  await page.click(refOf(full, 'button "Edit"', "Customer 4999"));
  await page.click('button "Edit" in "Customer 2500"');
  expect(await page.log()).toEqual([4999, 2500]);
});

test("a large page's view shows what a script or a style changed with no mutation", async () => {
  await using page = await visit(
    `<style>p { display: none } :checked ~ p { display: block }</style><input id="i" aria-label="Total"><input type="checkbox" aria-label="More"><p>Extra</p>${times(1200, (at) => `<div>Row ${at}</div>`)}`,
  );
  await page.evaluate("i.value = '42'");
  expect(await page.snapshot()).toContain('value="42"');
  expect(await page.click("More")).toContain("Extra");
});

test("on a large page, what a state attribute folds away is left out, though its like are open", async () => {
  const panel = (state, at) => `<section data-state="${state}"><div>Panel ${at} is ${state}</div></section>`;
  await using page = await visit(
    `<style>[data-state=closed] div { height: 0; overflow: hidden }</style>${["open", "open", "open", "closed"].map(panel).join("")}${times(1200, (at) => `<p>Row ${at}</p>`)}`,
  );
  expect(page.view).toContain("Panel 2 is open\nRow 0");
});

test("find sees the options that a list's line has no room for", async () => {
  await using page = await visit(`<select aria-label="Port">${times(200, (at) => `<option>Pier ${at}`)}</select>`);
  expect(page.view).not.toContain("Pier 170");
  expect(await page.snapshot({ find: "pier 170" })).toMatch(/combobox "Port" .*further options: Pier 170\)/);
  expect(await page.snapshot({ find: "pier 270" })).toStartWith("No line has");
});

test("no text takes a view past its budget", async () => {
  const words = [
    fc.lorem({ maxCount: 30 }),
    fc.uuid(),
    fc.base64String({ minLength: 20, maxLength: 80 }),
    fc.json({ maxDepth: 2 }),
    fc.webUrl(),
    fc.double().map(String),

    fc.constantFrom(
      "東京の天気は晴れです。",
      "Съешь ещё этих булок",
      "สวัสดีชาวโลก",
      "🙂🎉👍🏽",
      "Donaudampfschifffahrt",
    ),
  ];
  for (const word of words) {
    const property = fc.property(fc.array(word, { minLength: 40, maxLength: 60 }), (texts) => {
      const lines = Array.from({ length: 2000 }, (_, at) => ({
        text: texts[at % texts.length].slice(0, 200),
        inViewport: true,
        inDialog: false,
      }));
      const page = { url: "http://shop.example/", title: "Shop", lines };
      for (const view of [defaultSnapshot(page), partSnapshot(page, 1)])
        expect(countTokens(view)).toBeLessThanOrEqual(2500);
    });
    await fc.assert(property, { seed: 1, numRuns: 3, endOnFailure: true });
  }
});

test("the changes name every new line, and are empty only if nothing changed", async () => {
  const lines = fc.array(fc.constantFrom("a", "b", "c", "d", "e", "f"), { maxLength: 12 });
  const property = fc.property(lines, lines, (before, after) => {
    const changes = changesBetween(before, after, 2000);
    fc.pre(changes !== undefined);
    expect(changes.length === 0).toBe(Bun.deepEquals(before, after));
    for (const line of after.filter((text) => !before.includes(text)))
      expect(changes.join("\n")).toMatch(new RegExp(`[+~] ${line}`));
  });
  await fc.assert(property, { seed: 1 });
});

test("the tools' schemas are small", () => {
  const tools = browserTools({ policyAllowEvaluate: false }).filter(({ actors }) => !actors);
  expect(
    countTokens(JSON.stringify(tools.map(({ name, description, input }) => ({ name, description, input })))),
  ).toBeLessThan(1300);
});

test("find takes a regular expression, and gives up on one that never ends", async () => {
  await using page = await visit(
    `${article}<p>Order <a href="/orders/7">A-1042</a> is late</p><p>x${"ab ".repeat(200)}</p>`,
  );
  const found = await page.snapshot({ find: "/order a-\\d+ is|chapter 5[89]$/" });
  expect(found).toContain("in 3 lines");
  expect(found).toContain('link "A-1042" href=/orders/7');
  expect(await page.refusal("snapshot", { find: "/(/" })).toContain("find: Invalid regular expression");
  expect(await page.refusal("snapshot", { find: "/.*.*.*.*.*.*.*x$/" })).toContain("takes over 3 s");
});

test("a region is a section, a labelled or selected element, or a control's row", async () => {
  await using page = await visit(
    `<nav aria-label="Site"><a href="/about">About</a></nav>${article}
     <table id="t"><tr><td>Tea<td><button>Buy</button><tr><td>Rice<td></table><iframe src="OTHER/in"></iframe>`,
    { "/in": "<p>Outside</p><fieldset><legend>Card</legend><input aria-label=Number></fieldset>" },
  );
  const region = async (target, more) =>
    (await page.snapshot({ target, ...more }))
      .replace(/\[e\d+\] /g, "")
      .split("\n")
      .slice(1);
  const chapter = await region("Chapter 7");
  expect([chapter.length, chapter[0], chapter[5].slice(0, 13)]).toEqual([6, "## Chapter 7", "Paragraph 7.4"]);
  for (const target of ["Site", "navigation"]) expect(await region(target)).toEqual(['link "About" href=/about']);
  expect(await region("css=#t")).toEqual(['Tea | button "Buy"', "Rice |"]);
  expect(await region("Buy")).toEqual(['Tea | button "Buy"']);
  expect(await region("Card")).toEqual(["Card", 'textbox "Number"']);
  expect(await page.snapshot({ target: "Chapter 7", find: "hills" })).toContain("in 5 lines");
});

test("a list's links show their addresses, unless the row gives them away, and a path can be opened", async () => {
  const row = (id, text) => `<tr><td><a href="/orders/${id}">${text}</a><td><a href="/users/${id}">Ada</a>`;
  await using page = await visit(
    `<p>See <a href="/help/1">help</a></p><table>${row(1, "Order 1") + row(2, "Order 2") + row(93, "Tea")}</table><a href="?page=2">2</a> <a href="?page=3">3</a>`,
    { "/orders/93": "An order of tea" },
  );
  expect(page.view.match(/href=\S+/g)).toEqual(["href=/orders/1", "href=/orders/93", "href=/?page=2"]);
  expect(await page.call("open", { url: "/orders/93" })).toContain("An order of tea");
});

test("a route change gives a whole snapshot, and a change of query only the changes", async () => {
  const go = (url) =>
    `<button onclick="history.pushState(0, '', '${url}'); v.textContent = 'At ${url}'">${url}</button>`;
  await using page = await visit(
    `${times(20, (at) => `<p>Shared ${at}</p>`)}<p id="v">Home</p>${["/a", "?q=1", "#/b"].map(go).join("")}`,
  );
  expect(await page.click("/a")).toContain("Shared 19\nAt /a");
  expect(await page.click("?q=1")).not.toContain("Shared");
  expect(await page.click("#/b")).toContain("Shared 19\nAt #/b");
});

test.concurrent("an error does not reprint the page that was just seen", async () => {
  await using page = await visit("<p>Intro</p><button>Save</button>");
  expect(await page.refusal("click", { target: "e999" })).toBe("There is no ref e999.\nNothing changed on the page.");
});

test("when a modal closes, the changes count from the page as it was before", async () => {
  await using page =
    await visit(`${times(20, (at) => `<p id="p${at}">Key ${at}</p>`)}<button onclick="d.showModal()">Revoke</button>
    <dialog id="d"><button onclick="p3.remove(); d.close()">Yes</button></dialog>`);
  await page.click("Revoke");
  expect(await page.click("Yes")).toBe('Clicked button "Yes".\nThe dialog closed. Since before it opened:\n- Key 3');
});
