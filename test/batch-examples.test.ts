import { afterAll, expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, runErrand, tempDir } from "./support/errand.ts";

const cwd = tempDir();
cpSync(`${ROOT}/docs/examples/hr`, cwd, { recursive: true });
const server = Bun.spawn([process.execPath, "site.ts"], { cwd, env: { PORT: "0" } });
const site = Buffer.from((await server.stdout.getReader().read()).value)
  .toString()
  .trim();
afterAll(() => server.kill());

/** Runs the `errand run` line of a file as it is written, but against this test's site. */
function runLineOf(path) {
  const line = /errand (run --tools .*)/.exec(readFileSync(path, "utf8"))[1].replace("http://127.0.0.1:3000", site);
  const args = line.match(/'[^']*'|\S+/g).map((word) => word.replaceAll("'", ""));
  return runErrand(args, { cwd });
}

test("a spreadsheet to a form", async () => {
  const { code, stderr } = await runLineOf(`${ROOT}/docs/batch.md`);
  expect([code, stderr]).toEqual([1, expect.stringContaining("1 of 3 rows did not succeed (1 failed)")]);
  expect(await (await fetch(`${site}/people`)).text()).toEndWith("<ul><li>Ada Lovelace<li>Emmy Noether</ul>");
  const results = readFileSync(join(cwd, "results.csv"), "utf8");
  expect(results).toContain("Name,Email,Team,status,output,error");
  expect(results).toMatch(/Analysis,succeeded,[^,]*Saved Ada Lovelace.*Compilers,failed,,.*'@'.*Algebra,succeeded/s);
});

test("the flow that a timer runs each morning", async () => {
  const { code, stdout } = await runLineOf(join(cwd, "hr-report.service"));
  expect([code, stdout]).toEqual([0, expect.stringContaining("# People")]);
  expect(readdirSync(join(cwd, "reports"))).toContainEqual(expect.stringMatching(/\.pdf$/));
});
