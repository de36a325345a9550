import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { curlLine } from "../../src/console/lib/curl-line.ts";
import { formatDuration } from "../../src/console/lib/format.ts";
import { timelineRows } from "../../src/console/lib/timeline-rows.ts";

test("whatever the address and the task hold, a shell hands them to curl unchanged", () => {
  const hostile = fc.string({ unit: fc.constantFrom(..."'\"`$\\ ;&|()*\nxé") });
  fc.assert(
    fc.property(hostile, hostile, (base, task) => {
      const script = `curl() { printf '%s\\0' "$@"; }; ${curlLine(base, task, false)}`;
      const words = Bun.spawnSync(["sh", "-c", script]).stdout.toString().split("\0");
      expect(words[1]).toBe(`${base}/a2a/v1`);
      expect(JSON.parse(words.at(-2)).params.message.parts).toEqual([{ text: task }]);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("streamed text is joined, and no text is lost or reordered", () => {
  const changes = fc.array(fc.record({ type: fc.constant("progress"), text: fc.string(), emitted: fc.boolean() }));
  fc.assert(
    fc.property(changes, (events) => {
      const rows = timelineRows(events, 0);
      expect(rows.map(({ text }) => text).join("")).toBe(events.map(({ text }) => text).join(""));
      expect(rows.map(({ label }) => label).join()).not.toContain("Wrote,Wrote");
      expect(rows.filter(({ label }) => label === "Progress")).toHaveLength(events.filter((e) => !e.emitted).length);
    }),
    { seed: 1 },
  );
});

test("a duration never rounds up to a figure that belongs to the next unit", () => {
  expect([999.4, 999.6, 59_949, 59_950, 119_600].map(formatDuration)).toEqual([
    "999 ms",
    "1.0 s",
    "59.9 s",
    "1 min 0 s",
    "2 min 0 s",
  ]);
});
