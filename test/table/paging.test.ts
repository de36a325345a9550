import { expect, test } from "bun:test";
import { runTask } from "../host/support.ts";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { callTool } from "../support/tools.ts";
import { item, itemTable, range, startTableRig, th, tr } from "./support.ts";

const { tableAt, visit, errand } = await startTableRig();
const items = (count) => range(count).map(item);
const pageOf = ({ url }) => Number(new URL(url).searchParams.get("page") ?? 1);
const all = (count) => ({ complete: true, columns: ["Name", "Price"], rows: items(count) });
const cut = (count, reason) => ({ ...all(count), complete: false, reason: expect.stringMatching(reason) });

/** Three pages of four rows. `end` stands in place of the last page's link. */
const paged =
  (end, change = (_page, body) => body) =>
  (request) => {
    const page = Math.min(pageOf(request), 3);
    const pager = `<p>${page < 3 ? `<a href="?page=${page + 1}">Next</a>` : end}</p>`;
    return change(page, pager + itemTable(range(4, page * 4 - 3)) + pager);
  };

test.concurrent.each([
  ["is gone", ""],
  ["is only a word", "<span>Next</span>"],
  ["is disabled", "<button disabled>Next</button>"],
  ["is marked by a class", '<span class="disabled"><a href="#">Next</a></span>'],
  ["gives the last page again", '<a href="?page=4">Next</a>'],
  ["leads back to the first", '<a href="?page=1">Next</a>'],
])("pages are followed until Next %s", async (_, end) => {
  expect(await tableAt(paged(end), { next: "Next" })).toEqual(all(12));
  expect(await tableAt(paged(end), { next: "auto" })).toEqual(all(12));
});

test.concurrent("next may be a ref, and without it the result advises auto", async () => {
  await using page = await visit(paged(""));
  expect(await page.call("table", {})).toEqual(cut(4, 'Give next: "auto"'));
  expect(await page.call("table", { next: "Nxet" })).toEqual(cut(4, 'Nothing on the page matches next: "Nxet"'));
  expect(await page.call("table", { next: page.ref('link "Next"') })).toEqual(all(12));
});

test.concurrent.each(
  [
    ["an error", () => html("Oops", { status: 500 }), "Page 3 failed: .*HTTP 500"],
    ["a login form", () => "<h1>Sign in</h1><input>", "Page 3 has no such table"],
    [
      "a pager that stops short",
      (body) => `${body}<p>Showing <b>9</b> to <b>12</b> of <b>40</b></p>`,
      'says "9 to 12 of 40"',
      12,
    ],
  ].map(([name, third, reason, count = 8]) => [name, third, reason, count]),
)("a page with %s keeps the rows before it, and is not the end", async (_, third, reason, count) => {
  const route = paged("", (page, body) => (page === 3 ? third(body) : body));
  expect(await tableAt(route, { next: "Next" })).toEqual(cut(count, reason));
});

test.concurrent.each([
  ["counts its pages", (page) => `Page ${page} of 3`],
  ["does not count", () => ""],
])("pages with the same rows are all kept, where the pager %s", async (_, words) => {
  const route = (request) => {
    const page = pageOf(request);
    return `${itemTable(page < 3 ? [1, 1] : [2])}<p>${words(page)} ${page < 3 ? `<a href="?page=${page + 1}">Next</a>` : ""}`;
  };
  expect((await tableAt(route, { next: "Next" })).rows).toEqual([1, 1, 1, 1, 2].map(item));
});

test.concurrent("rows that come well after their pager has moved on are waited for", async () => {
  const page = `<div id=rows>${itemTable([1])}</div><p id=words>Page 1 of 2</p><button>Next</button><script>
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }) => data > Date.now() ? port2.postMessage(data) : rows.innerHTML = "${itemTable([2])}";
    onclick = ({ target }) => { words.textContent = "Page 2 of 2"; target.disabled = true; port2.postMessage(Date.now() + 300) }</script>`;
  expect(await tableAt(page, { next: "Next" })).toEqual(all(2));
});

/** An API of 90 rows in parts of 30. */
const api = (failAt) => ({
  "/rows": async (request) => {
    const page = pageOf(request);
    await Bun.sleep(50);
    return page === failAt
      ? html("", { status: 503 })
      : page > 3
        ? html("")
        : html(
            range(30, page * 30 - 29)
              .map((number) => tr(...item(number)))
              .join(""),
          );
  },
});
const app = (
  show,
  more,
) => `<table><thead>${th("Name", "Price")}<tbody id=rows></table><button id=more onclick="load()">More (90)</button><script>
  let page = 0, busy = false;
  async function load() {
    if (busy) return;
    busy = true;
    const response = await fetch("/rows?page=" + ++page), text = await response.text();
    if (!response.ok) return;
    ${show};
    more.textContent = "More (" + (90 - page * 30) + ")";
    more.hidden ||= page >= 3;
    busy = false;
  }
  ${more ?? "load()"}</script>`;
const APPENDS = 'rows.insertAdjacentHTML("beforeend", text)';
const ENDLESS = `more.hidden = true; load(); onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && load(); rows.style.lineHeight = "30px"`;

test.concurrent.each([
  ["appends", app(APPENDS), "More (60)"],
  ["draws all rows again", app("rows.innerHTML += text"), "More (60)"],
  ["replaces the rows", app("rows.innerHTML = text"), "More (60)"],
  ["loads as it is scrolled", app(APPENDS, ENDLESS), undefined],
])("a list that %s is read whole, or up to a failed request", async (_, page, next) => {
  expect(await tableAt(page, { next }, api())).toEqual(all(90));
  expect(await tableAt(page, { next }, api(3))).toEqual(cut(60, "HTTP 503"));
});

test.concurrent("a list with no end stops at the limit", async () => {
  const page = `<div id=feed></div><div id=end>.</div><script>let count = 0;
    new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && setTimeout(() => {
      for (let left = 20; left--; ) feed.insertAdjacentHTML("beforeend", "<div class=post><h3>Item " + ++count + "</h3><p class=Price>" + count * 3);
    }, count === 20 ? 1200 : 50)).observe(end)</script>`;
  expect(await tableAt(page, { limit: 70 })).toEqual({ ...cut(70, "more than 70 rows"), columns: ["Title", "Price"] });
});

test.concurrent("an endless list goes on though its end never left the view", async () => {
  const page = `<div id=feed></div><div id=end>.</div><script>let count = 0;
    new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && setTimeout(() => {
      for (let left = 20; left--; ) feed.insertAdjacentHTML("beforeend", "<div class=post><h3>Item " + ++count + "</h3><p class=Price>" + count * 3);
      if (count === 60) end.scrollIntoView();
    }, 50)).observe(end)</script>`;
  expect(await tableAt(page, { limit: 70 })).toEqual({ ...cut(70, "more than 70 rows"), columns: ["Title", "Price"] });
});

test.concurrent.each([
  ["makes new elements", "view.replaceChildren()", 0],
  ["reuses its elements", "", 0],
  ["draws late", "", 60],
])("a virtual list with no ARIA that %s gives each row once, equal ones too", async (_, clear, delayMs) => {
  const page = `<div id=pane style="height: 300px; overflow: auto"><div id=view style="height: 6000px; position: relative"></div></div><script>
    function draw() {
      ${clear};
      const first = Math.min(Math.floor(pane.scrollTop / 30), 189);
      for (let at = 0; at < 11; at++) {
        const row = view.children[at] ?? view.appendChild(document.createElement("div")), number = Math.ceil((first + at + 1) / 25);
        row.style.cssText = "position: absolute; height: 30px; top: " + (first + at) * 30 + "px";
        row.innerHTML = "<b class=Name>Item " + number + "</b> <i class=Price>" + number * 3 + "</i>";
      }
    }
    draw(); pane.onscroll = () => ${delayMs} ? setTimeout(draw, ${delayMs}) : draw()</script>`;
  expect(await tableAt(page)).toEqual({ ...all(0), rows: range(200).map((number) => item(Math.ceil(number / 25))) });
});

test.concurrent("a virtual grid that fills its cells a frame after it draws them is read whole", async () => {
  const page = `<div role=grid aria-rowcount=300 style="height: 300px; overflow: auto"><div id=view style="height: 9000px; position: relative"></div></div><script>
    const pane = view.parentElement;
    function draw() {
      const first = Math.min(Math.floor(pane.scrollTop / 30), 289);
      view.innerHTML = Array.from({ length: 11 }, (_, at) => '<div role=row aria-rowindex=' + (first + at + 1) + ' style="position: absolute; height: 30px; top: ' + (first + at) * 30 + 'px"><span role=gridcell>Item ' + (first + at + 1) + '</span> <span role=gridcell></span></div>').join("");
      const fill = () => [...view.children].forEach((row) => row.lastChild.textContent = row.ariaRowIndex * 3);
      requestAnimationFrame(() => requestAnimationFrame(fill));
    }
    draw(); pane.onscroll = draw</script>`;
  expect(await tableAt(page)).toEqual({ ...all(300), columns: ["Column 1", "Column 2"] });
});

test.concurrent("a plain step saves the table, and fails if a page does", async () => {
  const site = startSite({
    "/": paged(""),
    "/broken": paged("", (page, body) => (page < 3 ? body : html("", { status: 502 }))),
  });
  const run = (path, following) =>
    runTask(errand, { task: `open ${site.url}${path}, save the table as items.csv ${following}` });
  const [whole, first, broken] = await Promise.all([
    run("/", "following Next"),
    run("/", ""),
    run("/broken", "following Next"),
  ]);
  site.stop();
  const saved = await (await errand.fetch(`/tasks/${whole.id}/artifacts/items.csv`)).text();
  expect(saved).toBe(`Name,Price\n${items(12).join("\n")}\n`);
  expect([whole.status, first.status, broken.status]).toEqual(["succeeded", "succeeded", "failed"]);
  expect(JSON.stringify(first.output)).toContain("more pages");
  expect(broken.error).toMatch(/Read 8 rows.*HTTP 502/);
});

test.concurrent("next is refused where a task may not click", async () => {
  await using chat = await startErrand({ TASK_MODE: "chat" });
  const [{ data }] = await callTool(chat, "browser.table", { next: "Next" });
  expect(data.error).toContain("next clicks, which is not allowed by policy");
});
