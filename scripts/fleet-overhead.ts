#!/usr/bin/env bun
// What a fleet adds to a task, beside a single server, and what a task costs NATS. All on loopback.
// Usage: [TEST_BINARY=dist/errand] bun scripts/fleet-overhead.ts [ROUNDS]
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { startCluster, startNats } from "../test/fleet/nats.ts";
import { startFleet } from "../test/fleet/support.ts";
import { startScripted } from "../test/tasks/support.ts";

type Node = Awaited<ReturnType<typeof startScripted>>;
type Work = () => Promise<void>;

const rounds = Number(process.argv[2] ?? 500);
const TRIVIAL = `return "done";`;
/** Shaped like a short browser task: ten steps, each a page of the journal, a side effect, and a screenshot. */
const TYPICAL = `await ctx.sideEffect();
  for (let step = 0; step < 10; step++) { ctx.progress("x".repeat(300)); await Bun.sleep(10); }
  await ctx.saveFile("page.png", new Uint8Array(100_000));
  return "x".repeat(500);`;

await using cleanUp = new AsyncDisposableStack();
const scratch = mkdtempSync(join(tmpdir(), "errand-overhead-"));
process.env.TMPDIR = scratch;
cleanUp.defer(() => rmSync(scratch, { recursive: true, force: true }));

async function send(node: Node, text: string, contextId?: string): Promise<void> {
  const reply = await node.send(text, { contextId });
  if (reply.status?.state !== "completed") throw new Error(`A task did not succeed: ${JSON.stringify(reply)}`);
}

/** The cases take turns, so that whatever else the machine does weighs on all alike. */
async function latencies(cases: Record<string, Work>): Promise<object> {
  const times = new Map(Object.keys(cases).map((name) => [name, [] as number[]]));
  for (let round = -100; round < rounds; round++) {
    for (const [name, work] of Object.entries(cases)) {
      const started = performance.now();
      await work();
      if (round >= 0) times.get(name)?.push(performance.now() - started);
      await Bun.sleep(3);
    }
  }
  const at = (sorted: number[], share: number): number => Number(sorted[Math.floor(sorted.length * share)]?.toFixed(1));
  const rows = [...times].map(([name, ms]) => [name, ms.sort((a, b) => a - b)] as const);
  return Object.fromEntries(rows.map(([name, ms]) => [name, { "median ms": at(ms, 0.5), "p95 ms": at(ms, 0.95) }]));
}

const nats = cleanUp.use(await startNats());
const cluster = cleanUp.use(await startCluster());
const single = cleanUp.use(await startScripted());
const [near, far] = cleanUp.use(await startFleet(nats, 2)).nodes;
const [nearOfThree, farOfThree] = cleanUp.use(await startFleet(cluster, 2, { NATS_REPLICAS: 3 })).nodes;
for (const node of [near, nearOfThree]) await send(node, TRIVIAL, "held");

console.log(`A waiting A2A send of a script that returns at once; ${rounds} rounds`);
console.table(
  await latencies({
    "single server, new context": () => send(single, TRIVIAL),
    "single server, known context": () => send(single, TRIVIAL, "held"),
    "fleet, new context": () => send(near, TRIVIAL),
    "fleet, context on another node": () => send(far, TRIVIAL, "held"),
    "3 replicas, new context": () => send(nearOfThree, TRIVIAL),
    "3 replicas, context on another node": () => send(farOfThree, TRIVIAL, "held"),
  }),
);

async function counters(): Promise<number[]> {
  const [varz, jsz] = await Promise.all([nats.monitor("varz"), nats.monitor("jsz")]);
  return [varz.in_msgs + varz.out_msgs, varz.in_bytes + varz.out_bytes, jsz.bytes];
}

async function costOf(times: number, work: Work): Promise<object> {
  const before = await counters();
  for (let count = 0; count < times; count++) await work();
  const [messages, bytes, stored] = (await counters()).map((now, index) => (now - (before[index] ?? 0)) / times);
  return {
    messages: Number(messages?.toFixed(1)),
    bytes: Math.round(bytes ?? 0),
    "bytes stored": Math.round(stored ?? 0),
  };
}

console.log("What one NATS server counted, in and out");
console.table({
  "trivial task": await costOf(200, () => send(near, TRIVIAL)),
  "ten steps and a 100 kB file": await costOf(40, () => send(near, TYPICAL)),
  "the same, on another node": await costOf(40, () => send(far, TYPICAL, "held")),
  "one idle node for a second": await costOf(20, () => Bun.sleep(500)),
});
console.log(`${availableParallelism()} cores, load ${loadavg()[0]?.toFixed(1)}`);
