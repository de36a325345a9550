import type { Store } from "../core/store.ts";
import type { WorkerParts } from "./parts.ts";
import type { Queue } from "./queue.ts";
import type { Worker } from "./worker.ts";

/** All that differs between a single server and a node of a fleet. */
export interface Backend extends Pick<WorkerParts, "checkLease"> {
  store: Store;
  queueFor(worker: Worker): Queue;
}
