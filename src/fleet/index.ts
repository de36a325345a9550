import { ErrandError, messageOf } from "../core/error.ts";
import type { Logger } from "../core/log.ts";
import type { Backend } from "../core/queue.ts";
import type { Settings } from "../settings.ts";
import { ManagedConnection, UNREACHABLE, unavailable } from "./nats/connection.ts";
import { openNats } from "./nats/index.ts";
import { settingsError } from "./nats/options.ts";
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
    return `NATS ${nc.info?.version} at ${nc.getServer()}, ${(storage / 2 ** 20).toFixed(1)} MiB stored`;
  } catch (error) {
    throw settingsError(error) ?? unavailable(`${UNREACHABLE} (${messageOf(error)}); check ERRAND_NATS_URL`);
  } finally {
    await conn.close();
  }
}
