import { afterAll, expect, test } from "bun:test";
import { readXlsx } from "hucre";
import { ROOT, runErrand, startErrand, tempDir } from "./support/errand.ts";
import { startSite } from "./support/site.ts";
import { callTool } from "./support/tools.ts";

const EXAMPLES = `${ROOT}/docs/examples`;
const site = startSite({
  "/": '<a href="/a">A</a> <a href="/b">B</a>',
  "/verify": '<form action="/done"><label>Code <input name="code"></label><button>Verify</button></form>',
  "/done": (request) => `<h1>Accepted ${new URL(request.url).searchParams.get("code")}</h1>`,
});
afterAll(() => site.stop());

test("the tools file", async () => {
  await using errand = await startErrand({ TOOLS: `${EXAMPLES}/tools.ts` });
  expect(await callTool(errand, "myapp.greet", { name: "Ada" })).toMatchObject([{ text: "Hello, Ada!" }]);
  expect(await callTool(errand, "myapp.count_links", { url: site.url })).toMatchObject([{ data: { links: 2 } }]);
});

test("the script", async () => {
  const cwd = tempDir();
  const { code, stdout, stderr } = await runErrand(["run", `${site.url}/verify`, "--out", "results"], {
    cwd,
    settings: { HEADLESS_SCRIPT: `${EXAMPLES}/script.ts` },
    stdin: new Blob(["4711\r\n"]),
  });
  expect([code, stdout]).toEqual([0, expect.stringContaining("# Accepted 4711")]);
  expect(stderr).toContain("Which code did you receive?");
  expect(await Bun.file(`${cwd}/results/page.md`).text()).toContain("# Accepted 4711");
});

test("a table to a spreadsheet", async () => {
  const cwd = tempDir();
  const shop = Bun.spawn([process.execPath, `${EXAMPLES}/orders-site.ts`], { env: { PORT: "0" } });
  const url = Buffer.from((await shop.stdout.getReader().read()).value)
    .toString()
    .trim();
  const task = `open ${url}, save the whole table as orders.xlsx`;
  const { code, stderr } = await runErrand(["run", task, "--out", "."], { cwd }).finally(() => shop.kill());
  expect(code, stderr).toBe(0);
  const [{ rows }] = (await readXlsx(await Bun.file(`${cwd}/orders.xlsx`).bytes())).sheets;
  expect([rows.length, rows[0], rows[60]]).toEqual([61, ["Order", "Postcode", "Total"], ["A-60", "01060", 150.5]]);
});

test("the library host", async () => {
  const env = { PORT: "0", TEAM_TOKEN: "secret", ERRAND_DATA_DIR: tempDir(), HOME: tempDir() };
  const host = Bun.spawn([process.execPath, `${EXAMPLES}/host.ts`], { env });
  const { value } = await host.stdout.getReader().read();
  const url = Buffer.from(value).toString().trim();
  const post = (path, body) =>
    fetch(url + path, { method: "POST", body: JSON.stringify(body), headers: { authorization: "Bearer secret" } });
  expect(await callTool({ post }, "math.add", { a: 2, b: 3 })).toMatchObject([{ data: { sum: 5 } }]);
  expect((await fetch(`${url}/tools`)).status).toBe(401);
  host.kill();
  expect(await host.exited).toBe(0);
});

test.skipIf(!process.env.TEST_BINARY)("the demo", async () => {
  const { stdout } = await Bun.$`${process.execPath} ${ROOT}/scripts/sample/demo.ts`.quiet();
  expect(stdout.toString()).toMatch(/succeeded.*failed.*succeeded.*now holds\s+Ada Lovelace\s+O'Brien, Siobhán\n/s);
});
