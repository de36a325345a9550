import { jetstreamManager } from "@nats-io/jetstream";
import { connect } from "@nats-io/transport-node";
import { until } from "../support/wait.ts";
import { startScripted } from "../tasks/support.ts";

/** For tests in which a node is lost. The others keep the default, which no load on the machine can run out. */
export const SHORT_LEASE = { FLEET_LEASE_SECS: 5 };

/** Answers with the id of the process that ran it. */
export const WHO = "return String(process.pid);";

/** A fleet of its own name on that NATS. `join` starts one more node, whose tasks are the bodies of scripts. */
export async function startFleet(nats, size, settings = {}) {
  const name = `f${crypto.randomUUID().slice(0, 8)}`;
  const all = [];
  const join = async (more = {}) => {
    const node = await startScripted({ NATS_URL: nats.url, FLEET_NAME: name, ...settings, ...more });
    all.push(node);
    return node;
  };
  const nodes = await Promise.all(Array.from({ length: size }, () => join()));
  await Promise.all(nodes.map((node) => readiness(node, true)));
  const stop = () => Promise.all(all.map((node) => node.stop("SIGKILL")));
  return { name, nodes, join, stop, [Symbol.asyncDispose]: stop };
}

export function readiness(node, ready) {
  return until(async () => (await node.fetch("/readyz")).ok === ready, `readiness to be ${ready}`);
}

/** The number of messages in each of a fleet's streams, by the last word of its name. */
export async function storedIn(nats, name) {
  const nc = await connect({ servers: nats.url });
  const streams = await Array.fromAsync((await jetstreamManager(nc)).streams.list());
  await nc.close();
  const own = streams.filter(({ config }) => config.name.includes(name));
  return Object.fromEntries(own.map(({ config, state }) => [config.name.split("_").at(-1), state.messages]));
}
