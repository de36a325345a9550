import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { startRig } from "./rig.ts";

const { visit } = await startRig();

const RECORDS = [
  "Depot",
  "depot",
  "Depot (2)",
  "Depot - Closed",
  'The "A" in B',
  "C:\\new #2",
  "Zoë 🚚",
  "e12",
  "7",
  "Edit",
];
const CONTROLS = [
  (id) => `<button onclick="got(${id})">Edit</button>`,
  (id) => `<a href="#${id}" onclick="got(${id})"><img alt="Edit" width="9" height="9"> Edit</a>`,
  (id) => `<input type="checkbox" onclick="got(${id})">`,
  (id) => `<button class="fa fa-trash" onclick="got(${id})"></button>`,
  (id, name) => `<a href="#${id}" onclick="got(${id})">${name}</a>`,
  (id) => `<span class="hover"><button onclick="got(${id})">Archive</button></span>`,
];
const LAYOUTS = [
  (rows) => `<table>${rows.map((cells) => `<tr class="row"><td>${cells.join("<td>")}`).join("")}</table>`,
  (rows) => `<ul>${rows.map((cells) => `<li class="row"><div>${cells.join("</div><div>")}</div>`).join("")}</ul>`,
  (rows) => rows.map((cells) => `<div class="row" style="display:flex"><p>${cells.join("<p>")}</div>`).join(""),
];
const STYLE = "<style>.hover { visibility: hidden } .row:hover .hover { visibility: visible }</style>";

const pages = fc
  .record({
    layout: fc.constantFrom(...LAYOUTS),
    controls: fc.shuffledSubarray(CONTROLS, { minLength: 2, maxLength: 2 }),
    rows: fc.array(fc.tuple(fc.constantFrom(...RECORDS), fc.constantFrom("Leeds", "York")), {
      minLength: 2,
      maxLength: 4,
    }),
  })
  .map(({ layout, controls, rows }) =>
    layout(rows.map((texts, row) => [...texts, ...controls.map((make, at) => make(row * 10 + at, texts[0]))])),
  );

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
const NAMED = String.raw`\w+ ${QUOTED}(?: in ${QUOTED})?`;
const printedIn = (text) => [...text.matchAll(new RegExp(String.raw`\[(e\d+)\] (${NAMED})`, "g"))];

test.each(await fc.sample(pages, { seed: 27, numRuns: 8 }))(
  "every printed target works when sent back: %#",
  async (html) => {
    await using page = await visit(STYLE + html);
    const clicked = async (target) => {
      await page.click(target);
      return (await page.log()).at(-1);
    };
    for (const [, ref, name] of printedIn(page.view)) {
      const [, told] = new RegExp(`^Clicked (${NAMED})`).exec(await page.click(ref)) ?? [];
      const id = (await page.log()).at(-1);
      // A name that others share is refused with advice, which must lead to the same control.
      const { error } = await page.send("hover", { target: name });
      const advised = printedIn(error ?? "").filter(([, other]) => other === ref);
      expect(advised).toHaveLength(error ? 1 : 0);
      const targets = [advised[0]?.[0], advised[0]?.[2], told].filter((target) => target && target !== name);
      for (const target of new Set(error ? targets : [name, ...targets]))
        expect(await clicked(target), target).toBe(id);
    }
  },
);

test("the near matches of a miss, and the advice on hover buttons, work when sent back", async () => {
  const names = ["Depot (2)", "Depot (2)", "Depot North", ...Array.from({ length: 15 }, (_, at) => `Kiln ${at}`)];
  const rows = names.map((name, at) => [name, `Town ${at}`, CONTROLS[0](at), CONTROLS[5](at)]);
  await using page = await visit(STYLE + LAYOUTS[0](rows));
  const [, advice] = /as a target: (.*?)\)/.exec(page.view);
  const [near] = (await page.refusal("click", { target: 'button "Edit" in "Depot"' })).split("\n");
  for (const target of [advice, ...printedIn(near).map(([, , name]) => name)]) await page.click(target);
  expect(await page.log()).toEqual([0, 0, 1, 2, 3, 4]);
});
