import { expect, test } from "bun:test";
import { join } from "node:path";
import { ROOT } from "../support/errand.ts";
import { calls, finish, startProvider } from "./provider.ts";

test("the graded set passes a model that did the task, and fails one that only says so", async () => {
  const provider = await startProvider();
  const grade = async (...replies) => {
    provider.script(...replies, finish("Removed"));
    const env = Object.fromEntries(
      Object.entries(provider.settings("openai")).map(([name, value]) => [`ERRAND_${name}`, value]),
    );
    const run = Bun.$`${process.execPath} ${join(ROOT, "scripts/bench/graded/run.ts")} dialog`;
    return await run
      .env({ PATH: process.env.PATH, TMPDIR: process.env.TMPDIR, ...env })
      .nothrow()
      .text();
  };
  const remove = calls(
    ["browser_click", { target: 'button "Remove" in "Cleo Park"' }],
    ["browser_dialog", { accept: true }],
  );
  expect(await grade(remove)).toContain("1 of 1 passed");
  expect(await grade()).toContain("0 of 1 passed");
  await provider.stop();
});
