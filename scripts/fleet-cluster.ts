#!/usr/bin/env bun
// Three nodes on a three-server NATS cluster, all on loopback and with the default lease. Midway, the NATS server
// that leads the journal is killed, and then a node. Usage: bun scripts/fleet-cluster.ts [TASKS [SEED]]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startCluster } from "../test/fleet/nats.ts";
import { startFleet } from "../test/fleet/support.ts";
import { sendTraffic } from "../test/fleet/traffic.ts";

const [tasks = 600, seed = 1] = process.argv.slice(2).map(Number);

await using cleanUp = new AsyncDisposableStack();
const scratch = mkdtempSync(join(tmpdir(), "errand-cluster-"));
process.env.TMPDIR = scratch;
cleanUp.defer(() => rmSync(scratch, { recursive: true, force: true }));

const cluster = cleanUp.use(await startCluster());
const fleet = cleanUp.use(await startFleet(cluster, 3, { NATS_REPLICAS: 3, CONCURRENCY: 4 }));
let nodeKilledAt = 0;

async function killServer(): Promise<void> {
  const leader = await cluster.leaderOf(`${fleet.name}_v1_journal`);
  console.log("Killing the NATS server that leads the journal");
  await leader.stop();
}

async function killNode(): Promise<void> {
  console.log("Killing a node");
  await fleet.nodes[0].stop("SIGKILL");
  nodeKilledAt = performance.now();
}

const upsets = { [Math.floor(tasks / 3)]: killServer, [Math.floor((tasks * 2) / 3)]: killNode };
const { faults, ...counts } = await sendTraffic(fleet.nodes, { tasks, seed, upsets });
const leasesLost = fleet.nodes.filter((node) => node.log().includes("lease expired")).length;
console.log({ ...counts, leasesLost, secondsFromKillToLastEnd: Math.round((performance.now() - nodeKilledAt) / 1000) });
console.log(faults.length === 0 ? "No accepted task was lost, and no side effect was repeated." : faults.join("\n"));
process.exitCode = faults.length === 0 ? 0 : 1;
