import { AckPolicy, RetentionPolicy, type StreamConfig } from "@nats-io/jetstream";
import { Kvm } from "@nats-io/kv";
import { Objm } from "@nats-io/obj";
import { millis, nanos } from "@nats-io/transport-node";
import type { ContextRef } from "../../core/task.ts";
import type { Settings } from "../../settings.ts";
import type { Client, Link } from "./link.ts";
import { Shelf, token } from "./shelf.ts";

/** Callers are spread over this many lanes of the queue, which nodes serve in turn. */
export const LANES = Array.from({ length: 16 }, (_, lane) => `lane${lane}`);

const BUCKETS = ["nodes", "claims", "turns", "index", "records"] as const;
const STREAMS = ["journal", "notes", "queue"] as const;

/** All that a fleet keeps in JetStream. docs/fleet.md says what each holds. */
export type Shelves = Record<(typeof BUCKETS | typeof STREAMS)[number] | "objects", Shelf>;

/** The format's version is in every name, so that a later one can be made beside it. */
export function storeName(fleet: string, part: string): string {
  return `${fleet}_v1_${part}`;
}

export function contextToken({ owner, contextId }: ContextRef): string {
  return `${token(owner)}.${token(contextId)}`;
}

/** A task's key among the turns and in the index. */
export function taskKey(task: ContextRef & { id: string }): string {
  return `${contextToken(task)}.${token(task.id)}`;
}

export function shelvesOf(link: Link): Shelves {
  const name = (part: string): string => storeName(link.name, part);
  return Object.fromEntries([
    ...BUCKETS.map((part) => [part, new Shelf(link, `KV_${name(part)}`, `$KV.${name(part)}.`)]),
    ...STREAMS.map((part) => [part, new Shelf(link, name(part), `${name(part)}.`)]),
    ["objects", new Shelf(link, `OBJ_${name("objects")}`, `$O.${name("objects")}.`)],
  ]);
}

/** Makes whatever is missing, and gives the length of the fleet's lease, which the first node fixed for all. */
export async function prepareLayout({ jsm }: Client, shelves: Shelves, settings: Settings): Promise<number> {
  const { fleetName, fleetLeaseSecs, natsReplicas: replicas } = settings;
  const js = jsm.jetstream();
  await jsm.getAccountInfo();
  const existing = await Array.fromAsync(jsm.streams.names());
  const make = async (part: keyof Shelves): Promise<unknown> => {
    const name = storeName(fleetName, part);
    if (part === "objects") return await new Objm(js).create(name, { replicas });
    if (part === "journal" || part === "notes" || part === "queue") {
      const retention = part === "queue" ? RetentionPolicy.Workqueue : RetentionPolicy.Limits;
      return await jsm.streams.add({ name, subjects: [`${name}.>`], retention, num_replicas: replicas });
    }
    const ttl = part === "nodes" ? fleetLeaseSecs * 1000 : 0;
    return await new Kvm(js).create(name, { replicas, ttl, allow_direct: false });
  };
  const prepare = async (part: keyof Shelves): Promise<StreamConfig> => {
    const { stream } = shelves[part];
    if (!existing.includes(stream)) await make(part);
    const { config } = await jsm.streams.info(stream);
    if (config.num_replicas < replicas) await jsm.streams.update(stream, { num_replicas: replicas });
    return config;
  };
  const [nodes] = await Promise.all([...BUCKETS, ...STREAMS, "objects" as const].map(prepare));
  const leaseMs = millis(nodes?.max_age ?? 0);

  const { stream, prefix } = shelves.queue;
  if ((await jsm.streams.info(stream)).state.consumer_count < LANES.length) {
    const config = { ack_policy: AckPolicy.Explicit, ack_wait: nanos(leaseMs / 4) };
    const add = (lane: string): Promise<unknown> =>
      jsm.consumers.add(stream, { ...config, durable_name: lane, filter_subject: `${prefix}${lane}.>` });
    await Promise.all(LANES.map(add));
  }
  return leaseMs;
}
