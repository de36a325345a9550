import { ErrandError } from "../core/error.ts";
import type { Logger } from "../core/log.ts";
import type { Settings } from "../settings.ts";
import type { Backend } from "../tasks/backend.ts";
import { openNats } from "./nats/index.ts";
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
