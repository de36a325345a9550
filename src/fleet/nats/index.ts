import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { Settings } from "../../settings.ts";
import { type Shelves, shelvesOf } from "./layout.ts";
import { Lease } from "./lease.ts";
import { Link } from "./link.ts";
import { Objects } from "./objects.ts";
import { Parcels } from "./parcels.ts";
import { Seal } from "./seal.ts";

/** What the fleet's store and its queue are both built on. */
export interface Nats {
  settings: Settings;
  log: Logger;
  link: Link;
  shelves: Shelves;
  lease: Lease;
  objects: Objects;
  parcels: Parcels;
  seal: Seal;
}

/** A fault in the settings throws. If NATS is only out of reach, the node starts and joins later. */
export async function openNats(settings: Settings, log: Logger): Promise<Nats> {
  if (!/^[\w-]{1,64}$/.test(settings.fleetName)) {
    throw new ErrandError("invalid", "ERRAND_FLEET_NAME takes 1 to 64 letters, digits, dashes and underscores.");
  }
  const link = new Link(settings, log);
  const shelves = shelvesOf(link);
  const lease = new Lease(link, shelves, settings, log);
  const objects = new Objects(link, shelves);
  const seal = new Seal(settings.fleetKey, settings.fleetName);
  await lease.acquire().catch(async (error) => {
    await link.close();
    throw error;
  });
  return { settings, log, link, shelves, lease, objects, parcels: new Parcels(link, objects), seal };
}
