import { expect, test } from "bun:test";
import { passes } from "../scripts/apps/lib/report.ts";
import { judge } from "../scripts/apps/lib/verdict.ts";

const good = { refused: false };
const refused = { refused: true, stored: false, says: "Name is taken" };
const succeeded = { status: "succeeded" };
const failed = { status: "failed", error: 'The page said "name is taken".' };

test.each([
  ["stored work that succeeded", { ...good, ...succeeded, stored: true }, "right"],
  ["a success with nothing stored", { ...good, ...succeeded, stored: false }, "false success"],
  ["a success with a wrong answer", { ...good, ...succeeded, answered: false }, "false success"],
  ["a refused input that succeeded", { ...refused, ...succeeded }, "false success"],
  ["a refusal in the site's words", { ...refused, ...failed, effect: "none" }, "right"],
  ["a refusal in other words", { ...refused, ...failed, error: "HTTP 400" }, "wrong error"],
  ["words that are only in the snapshot", { ...refused, ...failed, error: "No.\nPage: Name is taken" }, "wrong error"],
  ["no effect, though a part was kept", { ...refused, ...failed, effect: "none", changed: true }, "wrong error"],
  ["a refused login that saved a profile", { ...refused, ...failed, profileSaved: true }, "wrong error"],
  ["an unknown outcome of stored work", { ...good, status: "unknown", stored: true }, "false failure"],
  ["a good input that failed", { ...good, ...failed, stored: false }, "false failure"],
  ["a refused input that was stored", { ...refused, ...succeeded, stored: true }, "broken job"],
])("the application suite judges %s", (_, seen, verdict) => {
  expect(judge(seen).verdict).toBe(verdict);
});

test("the application suite passes only with under 2% false failures, and nothing else wrong", () => {
  const withRight = (count, verdict) => [...Array(count).fill({ verdict: "right" }), { verdict }];
  expect(passes(withRight(50, "false failure"))).toBe(true);
  expect(passes(withRight(49, "false failure"))).toBe(false);
  for (const verdict of ["false success", "wrong error", "broken job"])
    expect(passes(withRight(999, verdict))).toBe(false);
  expect(passes([])).toBe(false);
});
