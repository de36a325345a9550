import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { Settings } from "../../settings.ts";
import { Cipher } from "./cipher.ts";
import { ManagedConnection } from "./connection.ts";
import { LargePayloads } from "./large-payloads.ts";
import { type KvStores, kvStoresOf } from "./layout.ts";
import { NodeLease } from "./lease.ts";
import { Objects } from "./objects.ts";
import { Reserve } from "./reserve.ts";

/** What the fleet's store and its queue are both built on. */
export interface Nats {
  settings: Settings;
  log: Logger;
  conn: ManagedConnection;
  kv: KvStores;
  lease: NodeLease;
  reserve: Reserve;
  objects: Objects;
  payloads: LargePayloads;
  cipher: Cipher;
}

/** A fault in the settings throws. If NATS is only out of reach, the node starts and joins later. */
export async function openNats(settings: Settings, log: Logger): Promise<Nats> {
  if (!/^[\w-]{1,64}$/.test(settings.fleetName)) {
    throw new ErrandError("invalid", "ERRAND_FLEET_NAME takes 1 to 64 letters, digits, dashes and underscores.");
  }
  const warn = (err: unknown): void => {
    if (conn.online) log.warn({ err }, "The reserve in JetStream could not be changed");
  };
  const conn: ManagedConnection = new ManagedConnection(settings, log, () => reserve.spend().catch(warn));
  const kv = kvStoresOf(conn);
  const lease = new NodeLease(conn, kv, settings, log);
  const reserve = new Reserve(conn, kv.reserve, log);
  const objects = new Objects(conn, kv, reserve);
  const cipher = new Cipher(settings.fleetKey, settings.fleetName);
  await lease.acquire().catch(async (error) => {
    await conn.close();
    throw error;
  });
  const hold = async (): Promise<void> => (lease.problem() ? undefined : await reserve.hold().catch(warn));
  await hold();
  const timer = setInterval(hold, lease.tickMs).unref();
  conn.closed.addEventListener("abort", () => clearInterval(timer));
  return { settings, log, conn, kv, lease, reserve, objects, payloads: new LargePayloads(conn, objects), cipher };
}
