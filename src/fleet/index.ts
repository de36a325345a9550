import { ErrandError, messageOf } from "../core/error.ts";
import type { Logger } from "../core/log.ts";
import type { Backend } from "../core/queue.ts";
import type { Settings } from "../settings.ts";
import { ManagedConnection, UNREACHABLE, unavailable } from "./nats/connection.ts";
import { openNats } from "./nats/index.ts";
import { kvStoresOf } from "./nats/layout.ts";
import { settingsError } from "./nats/options.ts";
import { JETSTREAM_FULL, Reserve } from "./nats/reserve.ts";
import { natsStore } from "./store/index.ts";
import { FleetQueue } from "./work/queue.ts";

/** The store and the queue of a node among others. Closing the store leaves the fleet. */
export async function joinFleet(settings: Settings, log: Logger): Promise<Backend> {
  if (settings.singleContext) {
    const why = "One context and a serial queue leave a second node nothing to do";
    throw new ErrandError("invalid", `ERRAND_SINGLE_CONTEXT cannot be used with ERRAND_NATS_URL. ${why}; unset one.`);
  }
  if (settings.fleetKey.length === 0 && settings.taskMode !== "tools") {
    log.warn("ERRAND_FLEET_KEY is not set, so logins end when their node stops, and callers cannot save profiles");
  }
  const nats = await openNats(settings, log);
  const store = natsStore(nats);
  return {
    store,
    queueFor: (worker) => new FleetQueue(nats, store, worker),
    checkLease: () => void nats.lease.current(),
  };
}

/** For `errand doctor`: reaches NATS as a node would, and changes nothing there. */
export async function checkFleet(settings: Settings, log: Logger): Promise<string> {
  const conn = new ManagedConnection(settings, log);
  try {
    const { nc, jsm } = await conn.connect();
    const { storage } = await jsm.getAccountInfo();
    const { reserve } = kvStoresOf(conn);
    const exists = (await Array.fromAsync(jsm.streams.names())).includes(reserve.stream);
    if (exists && !(await new Reserve(conn, reserve, log).isHeld())) {
      const advice = "Raise its limit, delete tasks, or lower ERRAND_RETENTION_BYTES.";
      throw new ErrandError("unavailable", `${JETSTREAM_FULL.message} ${advice}`);
    }
    return `NATS ${nc.info?.version} at ${nc.getServer()}, ${(storage / 2 ** 20).toFixed(1)} MiB stored`;
  } catch (error) {
    if (error instanceof ErrandError) throw error;
    throw settingsError(error) ?? unavailable(`${UNREACHABLE} (${messageOf(error)}); check ERRAND_NATS_URL`);
  } finally {
    await conn.close();
  }
}
