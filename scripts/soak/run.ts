// Usage: TEST_BINARY=$PWD/dist/errand bun scripts/soak/run.ts [--tasks 10000] [--seed 1]. Linux only.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Footprint } from "./footprint.ts";
import { type Fault, Soak } from "./soak.ts";

const MOST_GROWTH = 0.1;
const REST_SECS = 20;

const KILLS: Fault[] = ["browser kill", "browser kill", "browser kill"];
const ALL: Fault[] = ["SIGKILL", "browser kill", "SIGTERM", "SIGKILL", "browser kill", "SIGKILL", "SIGTERM"];
/**
 * The faults of each tenth of the run after the first two, which are the warm-up. A restart would hide a leak, so the
 * last server does half of all the work.
 */
const TENTHS: Fault[][] = [ALL, ALL, ALL, KILLS, KILLS, KILLS, [], []];

async function main(dir: string, tasks: number, seed: number): Promise<string[]> {
  await using soak = new Soak(dir, seed);
  const tenth = Math.ceil(tasks / 10);
  const startedAt = Date.now();
  // With kills, so that the code which recovers from them is warm too.
  await soak.run(tenth, KILLS);
  await soak.run(tenth);
  const warm = await soak.footprintAtRest(REST_SECS);
  for (const [index, faults] of TENTHS.entries()) {
    await soak.run(tenth, faults);
    const progress = `${(index + 3) * tenth} tasks, ${Math.round((Date.now() - startedAt) / 1000)} s`;
    console.error(progress, JSON.stringify(await soak.target.footprint()), soak.problems);
  }
  const end = await soak.footprintAtRest(REST_SECS);
  await soak.audit();
  console.table(soak.counts);
  console.table({ "after warm-up": warm, "at the end": end });
  const grown = (Object.keys(warm) as (keyof Footprint)[]).filter((name) => end[name] > warm[name] * (1 + MOST_GROWTH));
  return [...soak.problems, ...grown.map((name) => `${name} grew from ${warm[name]} to ${end[name]}`)];
}

const { values } = parseArgs({
  options: { tasks: { type: "string", default: "10000" }, seed: { type: "string", default: "1" } },
});
const dir = mkdtempSync(join(tmpdir(), "errand-soak-"));
const problems = await main(dir, Number(values.tasks), Number(values.seed)).finally(() =>
  rmSync(dir, { recursive: true, force: true }),
);
console.log([...problems.slice(0, 100), `${problems.length} problems`].join("\n"));
process.exitCode = problems.length > 0 ? 1 : 0;
