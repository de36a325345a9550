import { expect, test } from "bun:test";
import { refOf, slow, startRig } from "./rig.ts";

const { visit } = await startRig();

async function visitApp(entry) {
  const define = {
    "process.env.NODE_ENV": '"production"',
    __VUE_OPTIONS_API__: "true",
    __VUE_PROD_DEVTOOLS__: "false",
    __VUE_PROD_HYDRATION_MISMATCH_DETAILS__: "false",
  };
  const { outputs } = await Bun.build({ entrypoints: [`${import.meta.dir}/apps/${entry}`], define });
  const files = outputs.map((file) => [`/app.${file.path.split(".").at(-1)}`, () => new Response(file)]);
  const html =
    '<link rel="stylesheet" href="/app.css"><div id="app"></div><script type="module" src="/app.js"></script>';
  const page = await visit(html, { ...Object.fromEntries(files), "/save": slow(100, "Order saved") });
  return { ...page, saved: () => JSON.parse(page.site.requests.find(({ path }) => path === "/save").body) };
}

test("React, with Material UI and react-select", async () => {
  await using page = await visitApp("react.jsx");
  await page.fill(page.ref('textbox "Name"'), "Ada");
  await page.fill("Day", "2031-02-03");
  await page.select("Size", "L");
  await page.select("Land", "Land 150");
  await page.click(page.ref('checkbox "Gift"'));
  await page.click("News");
  await page.fill("Volume", "70");
  await page.click("4 Stars");
  await page.select("Fruit", "Apple");
  await page.select("Basket", ["Plum", "Pear"]);
  await page.select("Plain", "Plum");
  const removals = ["Alice", "Bob"].map((name) => page.ref('button "Remove"', name));
  for (const ref of removals) await page.click(ref);
  expect(await page.call("hover", { target: "Save" })).toContain("Sends the order");
  const dialog = await page.click("Save");
  expect(dialog).toContain("behind this modal dialog");
  const result = await page.click(refOf(dialog, 'button "Confirm"'));
  expect(result).toContain("Order saved");
  expect(result).not.toContain("Still loading");
  expect(page.saved()).toEqual({
    name: "Ada",
    day: "2031-02-03",
    size: "L",
    land: "Land 150",
    gift: true,
    news: true,
    volume: 70,
    stars: 4,
    fruit: "Apple",
    basket: ["Plum", "Pear"],
    plain: "Plum",
    rows: ["Carol"],
  });
});

test("Vue, with Element Plus", async () => {
  await using page = await visitApp("vue.js");
  await page.fill("Name", "Ada");
  await page.fill("Count", "12");
  await page.select("Size", "L");
  await page.select("Item", "Item 300");
  await page.fill("Day", "2031-02-03");
  await page.press("Enter");
  for (const name of ['checkbox "Gift"', 'switch "News"', 'radio "Fast"']) await page.click(page.ref(name));
  await page.fill("Volume", "7");
  await page.call("hover", { target: "More" });
  expect(await page.click("Save")).toContain("Send the order?");
  expect(await page.click("OK")).toContain("Order saved");
  expect(page.saved()).toEqual({
    name: "Ada",
    count: 12,
    size: "L",
    item: 300,
    day: "2031-02-03",
    gift: true,
    news: true,
    speed: "Fast",
    volume: 7,
  });
});

test("Quill, Tiptap, CodeMirror, IMask and Sortable", async () => {
  await using page = await visitApp("editors.js");
  await page.fill("Letter", "Dear Ada,\nThank you.");
  await page.press("ControlOrMeta+a");
  await page.click("bold");
  await page.fill("Article", "First line\nSecond line");
  await page.fill("Code", "if (a) {\n  b();\n}");
  await page.fill("Phone", "5551234567");
  for (const kind of ["Native", "Pointer"]) await page.call("drag", { target: `${kind} 1`, to: `${kind} 3` });
  expect(await page.evaluate("state()")).toEqual({
    quill: "<p><strong>Dear Ada,</strong></p><p><strong>Thank you.</strong></p>",
    tiptap: "First line\nSecond line",
    code: "if (a) {\n  b();\n}",
    phone: "15551234567",
    lists: ["231", "231"],
  });
});
