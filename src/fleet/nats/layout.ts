import { AckPolicy, RetentionPolicy, type StreamConfig } from "@nats-io/jetstream";
import { Kvm } from "@nats-io/kv";
import { Objm } from "@nats-io/obj";
import { millis, nanos } from "@nats-io/transport-node";
import { ErrandError } from "../../core/error.ts";
import type { Caller, ContextRef } from "../../core/task.ts";
import type { Settings } from "../../settings.ts";
import type { Client, ManagedConnection } from "./connection.ts";
import { hashKey, JetStreamKv } from "./kv.ts";

/** Callers are spread over this many partitions of the queue, which nodes serve in turn. */
export const PARTITIONS = Array.from({ length: 16 }, (_, partition) => `lane${partition}`);

const BUCKETS = ["nodes", "claims", "turns", "index", "records", "reserve"] as const;
const STREAMS = ["journal", "notes", "queue"] as const;

/** All that a fleet keeps in JetStream. docs/reference/fleet.md says what each holds. */
export type KvStores = Record<(typeof BUCKETS | typeof STREAMS)[number] | "objects", JetStreamKv>;

/** Of what is stored in the streams. Nodes up to version 0.2.0 state none, and have format 1. */
export const FORMAT = 2;

/** Marks the streams with this node's format, unless they have a newer one. */
export async function upgradeFormat({ records }: KvStores): Promise<void> {
  const stored = Number((await records.last("format"))?.text ?? 1);
  if (stored < FORMAT) await records.put("format", String(FORMAT));
  if (stored <= FORMAT) return;
  const known = `format ${stored}; this one reads up to ${FORMAT}`;
  throw new ErrandError(
    "unsupported",
    `The fleet's streams were written by a newer Errand (${known}). Upgrade Errand.`,
  );
}

/** The layout's version is in every name, so that a later one can be made beside it. */
export function storeName(fleet: string, part: string): string {
  return `${fleet}_v1_${part}`;
}

export function contextHash({ owner, contextId }: ContextRef): string {
  return `${hashKey(owner)}.${hashKey(contextId)}`;
}

/** A task's key among the turns and in the index. */
export function taskKey(task: ContextRef & { id: string }): string {
  return `${contextHash(task)}.${hashKey(task.id)}`;
}

/** Among the records: where the id of the last task with this `request.key` is. */
export function requestRecord(key: string): string {
  return `request.${key}`;
}

/** Among the records: written whenever tasks of this caller are removed out of turn, which lists must notice. */
export function removalsRecord(owner: Caller): string {
  return `removals.${hashKey(owner)}`;
}

export function kvStoresOf(conn: ManagedConnection): KvStores {
  const name = (part: string): string => storeName(conn.name, part);
  return Object.fromEntries([
    ...BUCKETS.map((part) => [part, new JetStreamKv(conn, `KV_${name(part)}`, `$KV.${name(part)}.`)]),
    ...STREAMS.map((part) => [part, new JetStreamKv(conn, name(part), `${name(part)}.`)]),
    ["objects", new JetStreamKv(conn, `OBJ_${name("objects")}`, `$O.${name("objects")}.`)],
  ]);
}

/** Makes whatever is missing, and gives the length of the fleet's lease, which the first node fixed for all. */
export async function prepareLayout({ jsm }: Client, kv: KvStores, settings: Settings): Promise<number> {
  const { fleetName, fleetLeaseSecs, natsReplicas: replicas } = settings;
  const js = jsm.jetstream();
  await jsm.getAccountInfo();
  const existing = await Array.fromAsync(jsm.streams.names());
  const make = async (part: keyof KvStores): Promise<unknown> => {
    const name = storeName(fleetName, part);
    if (part === "objects") return await new Objm(js).create(name, { replicas });
    if (part === "journal" || part === "notes" || part === "queue") {
      const retention = part === "queue" ? RetentionPolicy.Workqueue : RetentionPolicy.Limits;
      return await jsm.streams.add({ name, subjects: [`${name}.>`], retention, num_replicas: replicas });
    }
    const ttl = part === "nodes" ? fleetLeaseSecs * 1000 : 0;
    return await new Kvm(js).create(name, { replicas, ttl, allow_direct: false });
  };
  const prepare = async (part: keyof KvStores): Promise<StreamConfig> => {
    const { stream } = kv[part];
    if (!existing.includes(stream)) await make(part);
    const { config } = await jsm.streams.info(stream);
    if (config.num_replicas < replicas) await jsm.streams.update(stream, { num_replicas: replicas });
    return config;
  };
  const [nodes] = await Promise.all([...BUCKETS, ...STREAMS, "objects" as const].map(prepare));
  const leaseMs = millis(nodes?.max_age ?? 0);

  const { stream, prefix } = kv.queue;
  if ((await jsm.streams.info(stream)).state.consumer_count < PARTITIONS.length) {
    const config = { ack_policy: AckPolicy.Explicit, ack_wait: nanos(leaseMs / 4) };
    const add = (partition: string): Promise<unknown> =>
      jsm.consumers.add(stream, { ...config, durable_name: partition, filter_subject: `${prefix}${partition}.>` });
    await Promise.all(PARTITIONS.map(add));
  }
  return leaseMs;
}
