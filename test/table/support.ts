import { startRig } from "../browser/rig.ts";

/** One server for a test file. `tableAt` serves a page, and reads its table. */
export async function startTableRig(settings = {}) {
  const rig = await startRig(settings);
  async function tableAt(html, args = {}, routes = {}) {
    await using page = await rig.visit(html, routes);
    const { value, error } = await page.send("table", args);
    return error ? { error } : value;
  }
  return { ...rig, tableAt };
}

export const range = (length, from = 1) => Array.from({ length }, (_, index) => from + index);
export const tr = (...cells) => `<tr>${cells.map((cell) => `<td>${cell}`).join("")}`;
export const th = (...names) => `<tr>${names.map((name) => `<th>${name}`).join("")}`;
export const item = (number) => [`Item ${number}`, String(number * 3)];
export const itemTable = (numbers) =>
  `<table>${th("Name", "Price")}${numbers.map((number) => tr(...item(number))).join("")}</table>`;
