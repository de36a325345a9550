import { describe, expect, test } from "bun:test";
import { FLOOR, race } from "../scripts/bench/race.ts";
import { summaryTable } from "../scripts/bench/report.ts";
import { hasWiki } from "./support/dokuwiki.ts";
import { ROOT } from "./support/errand.ts";

const SMALL = ["--alone", "--rounds=1", "--warm-ups=0", "--think=0", "--scale=0.01"];

async function bench(...args) {
  const child = Bun.spawn([process.execPath, `${ROOT}/scripts/bench/main.ts`, ...args, ...SMALL], {
    env: process.env,
    stderr: "pipe",
  });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  expect(code, stderr).toBe(0);
  return stdout;
}

describe.skipIf(process.platform !== "linux")("the benchmark runs against Errand, and finds it right", () => {
  test.each(["login", "click", "table", "shell-click"])("in the row %s", async (row) => {
    expect(await bench(`--rows=${row}`)).toMatch(/\| Errand \|.*\| 1 of 1 \|/);
  });

  test.skipIf(!hasWiki)("in a whole job", async () => {
    expect(await bench("--rows=job")).toMatch(/\| Errand \|.*\| 1 of 1 \|.*3 model calls/);
  });

  test("in the bulk jobs, which take few model calls", async () => {
    expect(await bench("wide", "--rows=bulk-table,bulk-forms")).toMatch(
      /to a file \| [12] model calls.*from a file \| [1-4] model calls/s,
    );
  });

  test("in wide mode", async () => {
    expect(await bench("wide", "--rows=streams")).toContain("| 10 open streams");
  });
});

const steady = (name, value) => ({ name, measure: async () => ({ value }) });
const stale = (name) => ({ name, measure: () => Promise.reject(new Error("stale")) });

async function summary(unit, entrants) {
  const standings = await race(entrants, { warmUps: 1, rounds: 3, thinkMs: 0 });
  return summaryTable([{ row: { title: "Work", unit, goals: [{ times: 2.5 }] }, standings }]).split("\n")[2];
}

test("a ratio is against the best peer that is right, and a wrong Errand has none", async () => {
  const peers = [stale("Hasty"), steady(FLOOR, 5), steady("Low", 30), steady("High", 90)];
  expect(await summary("ms", [steady("Errand", 10), ...peers])).toBe(
    "| Work | 10 ms | 30 ms, Low | 3.00x | 2.5x | yes |",
  );
  expect(await summary("tasks/s", [steady("Errand", 180), ...peers])).toEndWith("High | 2.00x | 2.5x | **no** |");
  expect(await summary("ms", [stale("Errand"), ...peers])).toBe("| Work | **wrong** | 30 ms, Low |  |  | **no** |");
});
