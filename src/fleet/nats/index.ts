import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { Settings } from "../../settings.ts";
import { Cipher } from "./cipher.ts";
import { ManagedConnection } from "./connection.ts";
import { LargePayloads } from "./large-payloads.ts";
import { type KvStores, kvStoresOf } from "./layout.ts";
import { NodeLease } from "./lease.ts";
import { Objects } from "./objects.ts";

/** What the fleet's store and its queue are both built on. */
export interface Nats {
  settings: Settings;
  log: Logger;
  conn: ManagedConnection;
  kv: KvStores;
  lease: NodeLease;
  objects: Objects;
  payloads: LargePayloads;
  cipher: Cipher;
}

/** A fault in the settings throws. If NATS is only out of reach, the node starts and joins later. */
export async function openNats(settings: Settings, log: Logger): Promise<Nats> {
  if (!/^[\w-]{1,64}$/.test(settings.fleetName)) {
    throw new ErrandError("invalid", "ERRAND_FLEET_NAME takes 1 to 64 letters, digits, dashes and underscores.");
  }
  const conn = new ManagedConnection(settings, log);
  const kv = kvStoresOf(conn);
  const lease = new NodeLease(conn, kv, settings, log);
  const objects = new Objects(conn, kv);
  const cipher = new Cipher(settings.fleetKey, settings.fleetName);
  await lease.acquire().catch(async (error) => {
    await conn.close();
    throw error;
  });
  return { settings, log, conn, kv, lease, objects, payloads: new LargePayloads(conn, objects), cipher };
}
