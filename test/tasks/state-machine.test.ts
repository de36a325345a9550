import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { until } from "../support/wait.ts";
import { framesOf, startScripted } from "./support.ts";

const SCRIPTS = [
  "return 1",
  "await Bun.sleep(5); return 2",
  'return await ctx.ask("?")',
  'await ctx.ask("?"); await ctx.ask("again?")',
  'await ctx.sideEffect(); throw new Error("x")',
  'ctx.reject("no")',
  "await new Promise(() => {})",
];

const NEXT = {
  queued: ["running", "canceled"],
  running: ["input_required", "succeeded", "failed", "canceled"],
  input_required: ["running", "canceled"],
};

const context = fc.constantFrom("a", "b", "c");
const action = fc.oneof(
  { weight: 5, arbitrary: fc.record({ submit: fc.constantFrom(...SCRIPTS), context }) },
  { weight: 2, arbitrary: fc.record({ cancel: fc.nat() }) },
  { weight: 4, arbitrary: fc.record({ answer: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ close: context }) },
  { weight: 2, arbitrary: fc.record({ pause: fc.nat(8) }) },
);

test("whatever callers do, states move only as allowed, end once, and leave nothing held", async () => {
  await using errand = await startScripted({ CONCURRENCY: 2 });
  const property = fc.asyncProperty(fc.array(action, { minLength: 5, maxLength: 25 }), async (actions) => {
    const ids = [];
    const racing = [];
    for (const { submit, context, cancel, answer, close, pause } of actions) {
      const id = ids[(cancel ?? answer) % ids.length];
      if (submit) ids.push(await errand.submit(submit, { context_id: context }));
      else if (close) racing.push(errand.post("/session/close", { context_id: close }));
      else if (!id) await Bun.sleep(pause ?? 0);
      else racing.push(cancel === undefined ? errand.post(`/tasks/${id}/input`, { text: "x" }) : errand.cancel(id));
    }
    for (const { status } of await Promise.all(racing)) expect([200, 409]).toContain(status);
    for (const context_id of ["a", "b", "c"]) await errand.close({ context_id });

    for (const id of ids) {
      const frames = await framesOf(await errand.fetch(`/tasks/${id}/events`));
      const states = frames.filter(({ event }) => event === "status").map(({ data }) => data.status);
      for (const [index, state] of states.slice(1).entries()) expect(NEXT[states[index]]).toContain(state);
      expect(NEXT[states.at(-1)]).toBeUndefined();
      expect(await errand.get(id)).toEqual(frames.at(-1).data);
    }
    const held = ["queue_depth", "tasks_running", "tasks_waiting", "contexts", "streams"];
    await until(async () => (await Promise.all(held.map(errand.metric))).every((count) => count === 0));
  });
  await fc.assert(property, { seed: 20270102, numRuns: 25 });
});
