import { expect, test } from "bun:test";
import { bundleApp } from "./bundle-app.ts";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();

async function visitApp(entry) {
  const page = await visit(...(await bundleApp(entry)));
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

test("Ant Design", async () => {
  await using page = await visitApp("antd.jsx");
  expect(page.view).toContain('combobox "Size" value="S"');
  await page.fill("Name", "Ada");
  await page.fill("Count", "12");
  await page.fill("Size", "M");
  await page.select("Customer", "Client 150");
  expect(await page.refusal("select", { target: "Customer", value: "Bolt" })).toContain('It shows "Bolt - Closed"');
  expect(await page.snapshot()).toContain('combobox "Customer" value="Client 150" collapsed');
  await page.select("Tags", ["red", "blue"]);
  expect(await page.refusal("select", { target: "Owner", value: "Nobody" })).toContain('but it shows "Ada"');
  await page.fill("Day", "2031-02-03");
  await page.fill("Volume", "7");
  for (const target of ["News", "Gift"]) await page.call("check", { target });
  for (const target of ["More", "Archive", '"Delete" in "Forge"', "OK", "Help", "OK", "Save"]) await page.click(target);
  expect(page.saved()).toEqual({
    name: "Ada",
    count: 12,
    size: "M",
    customer: "Client 150",
    tags: ["red", "blue"],
    day: "2031-02-03",
    volume: 7,
    news: true,
    gift: true,
    sites: ["Depot (2)", "Forge North"],
    action: "Archive",
  });
});

test("MUI X's date and time fields, empty or not", async () => {
  await using page = await visitApp("dates.jsx");
  expect(page.view).toMatch(/textbox "Start" date value="04\/17\/2030".*textbox "End" date\n.*textbox "Time" time/s);
  await page.fill("Month", "11");
  const values = { End: "2031-01-31", Due: "3 February 31", Time: "14:05", Meeting: "2031-02-03T00:30" };
  for (const [name, value] of Object.entries(values)) await page.fill(name, value);
  await page.fill('"Year" in "End"', "2032");
  expect(await page.refusal("fill", { target: "End", value: "next week" })).toContain("takes month, day, year");
  expect(await page.refusal("fill", { target: '"Day" in "Due"', value: "45" })).toContain("Could not fill");
  await page.fill("Due", "");
  expect(await page.evaluate("state")).toEqual({
    Start: "2030-11-17",
    End: "2032-01-31",
    Due: null,
    Time: "14:05",
    Meeting: "2031-02-03 00:30",
  });
});

test("Select2, Tagify and ionRangeSlider, by the labels of the fields that they hide", async () => {
  await using page = await visitApp("jquery.js");
  expect(page.view).toContain('combobox "Customer:" value="Acme" (options: Acme, Acme Ltd, Bolt - Closed)');
  expect(page.view).toContain('slider "Budget" value="100"');
  await page.fill("Customer", "Acme Ltd");
  await page.select("css=#colours", ["red", "blue"]);
  await page.fill("Topics", "tea");
  await page.fill("Budget", "1234");
  expect(await page.refusal("fill", { target: "Rooms", value: "7" })).toContain("could not be set to 7");
  await page.fill("Rooms", "16");
  await page.click("Save");
  expect(page.saved()).toBe("customer=Acme%20Ltd&colours=red&colours=blue&topics=tea&budget=1234&rooms=16");
});

test.each(["Item", "Pane", "Kit"])(
  "react-beautiful-dnd and dnd-kit: the list of %p is sorted by dragging",
  async (name) => {
    await using page = await visitApp("sortable.jsx");
    const order = Array.from({ length: 30 }, (_, at) => `${name} ${at + 1}`);
    for (const [from, onto] of [
      [2, 22],
      [1, 4],
      [28, 3],
    ]) {
      const [target, to] = [`${name} ${from}`, `${name} ${onto}`];
      expect(await page.call("drag", { target, to })).not.toContain("nothing moved");
      const place = order.indexOf(to);
      order.splice(place, 0, ...order.splice(order.indexOf(target), 1));
      expect(await page.evaluate(`state.${name}`)).toEqual(order);
    }
  },
);

test("a drag that moves nothing says so", async () => {
  await using page = await visit("<p>Pinned</p><p>Other</p>");
  expect(await page.call("drag", { target: "Pinned", to: "Other" })).toContain("But nothing moved.");
});
