import { afterAll, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { COLUMNS, records } from "./apps/data.js";
import { gridRoutes } from "./grids.ts";
import { startTableRig } from "./support.ts";

const routes = await gridRoutes(undefined, 150);
const fails = (request) => new URL(request.url).searchParams.get("from") === "100";
const site = startSite(routes);
const failing = startSite({
  ...routes,
  "/rows": (request) => (fails(request) ? new Response("", { status: 500 }) : routes["/rows"](request)),
});
const { connect } = await startTableRig();
afterAll(() => Promise.all([site.stop(), failing.stop()]));

async function read(url, args) {
  const page = connect();
  try {
    await page.call("open", { url });
    await page.call("wait", { text: "Customer 1", seconds: 60 });
    const { rows, ...rest } = await page.call("table", args);
    return { ...rest, rows: rows.map(String) };
  } finally {
    await page.close();
  }
}

test.concurrent.each([
  ["/ag-grid?mode=wrapped", /draws only \d\d of 500 rows and \d+ of 12 columns/],
  ["/tabulator?mode=all", /draws only some rows/],
])("%s is read as a table, and read, snapshots and find say that it has more", async (path, note) => {
  const page = connect();
  await page.call("open", { url: `${site.url}${path}&rows=500` });
  await page.call("wait", { text: "Customer 1", seconds: 60 });
  const text = await page.call("read");
  expect(text).toMatch(
    /\n\| Id \| Name \| Paid \| Zip .*\n.*\n\| 1 \| Customer 1 \| true \| 00000 .*\n\| 2 \| Customer 2 \| false /,
  );
  for (const shown of [
    text,
    await page.snapshot(),
    await page.snapshot({ find: "Customer 400" }),
    await page.snapshot({ find: "Customer 2" }),
  ]) {
    expect(shown).toMatch(note);
  }
  await page.close();
});

/** MUI draws a boolean as an icon that is named yes or no. */
const rowsOf = (path, count) =>
  records(count).map((record) =>
    Object.values(record)
      .map((value) => (typeof value === "boolean" && path.includes("mui") ? (value ? "yes" : "no") : value))
      .join(),
  );

// One at a time: drawing is all CPU, and a starved grid is rightly reported as incomplete.
test.each([
  ["/ag-grid?mode=wrapped", undefined],
  ["/ag-grid?mode=paged", "auto"],
  ["/ag-grid?mode=remote", undefined],
  ["/tabulator?mode=across", undefined],
  ["/tabulator?mode=paged", "auto"],
  ["/tabulator?mode=remote", undefined],
  ["/mui?mode=remote", "auto"],
  ["/antd?mode=paged", "auto"],
  ["/element?mode=paged", "auto"],
])("%s gives every row and column", async (path, next) => {
  expect(await read(`${site.url}${path}&rows=130`, { next })).toEqual({
    complete: true,
    columns: COLUMNS,
    rows: rowsOf(path, 130),
  });
});

test.concurrent.each([
  ["/ag-grid?mode=remote", undefined],
  ["/tabulator?mode=remote", undefined],
  ["/mui?mode=remote", "Go to next page"],
])("%s, whose API fails, gives the rows before that and the cause", async (path, next) => {
  const expected = {
    complete: false,
    reason: expect.stringContaining("HTTP 500"),
    columns: COLUMNS,
    rows: rowsOf(path, 100),
  };
  expect(await read(`${failing.url}${path}&rows=130`, { next })).toEqual(expected);
});
