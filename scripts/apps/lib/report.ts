import type { Result } from "./jobs.ts";
import type { Verdict } from "./verdict.ts";

const MAX_FALSE_FAILURE_RATE = 0.02;

export function describe({ verdict, reason, job, input, status, text, ms }: Result, verbose: boolean): string {
  const head = `${job} ${input.slice(0, 140)}: ${status} in ${(ms / 1000).toFixed(1)} s`;
  const said = `\n      ${text.replaceAll(/\s*\n\s*/g, " | ").slice(0, verbose ? 2000 : 500)}`;
  if (verdict === "right") return `  ok  ${head}${verbose ? said : ""}`;
  return `  ${verdict.toUpperCase()}  ${head}, but ${reason}${said}`;
}

function count(results: Result[], verdict: Verdict): number {
  return results.filter((result) => result.verdict === verdict).length;
}

function countsOf(results: Result[], jobs = new Set(results.map(({ job }) => job)).size): Record<string, number> {
  return {
    jobs,
    results: results.length,
    "false successes": count(results, "false success"),
    "false failures": count(results, "false failure"),
    "wrong errors": count(results, "wrong error"),
    "wrong questions": count(results, "wrong question"),
    "broken jobs": count(results, "broken job"),
    unknown: results.filter(({ status, effect }) => status === "unknown" || effect === "unknown").length,
    seconds: Math.round(results.reduce((sum, { ms }) => sum + ms, 0) / 1000),
  };
}

export function printTotals(byApp: Record<string, Result[]>): void {
  const rows = Object.entries(byApp).map(([app, results]) => [app, countsOf(results)] as const);
  const jobs = rows.reduce((sum, [, counts]) => sum + (counts.jobs ?? 0), 0);
  console.table({ ...Object.fromEntries(rows), total: countsOf(Object.values(byApp).flat(), jobs) });
}

export function passes(results: Result[]): boolean {
  const falseFailures = count(results, "false failure");
  const isOtherwiseRight = count(results, "right") + falseFailures === results.length;
  return isOtherwiseRight && falseFailures < results.length * MAX_FALSE_FAILURE_RATE;
}
