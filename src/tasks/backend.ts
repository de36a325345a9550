import type { Store } from "../core/store.ts";
import type { WorkerDeps } from "./deps.ts";
import type { Queue } from "./queue.ts";
import type { Worker } from "./worker.ts";

/** All that differs between a single server and a node of a fleet. */
export interface Backend extends Pick<WorkerDeps, "checkLease"> {
  store: Store;
  queueFor(worker: Worker): Queue;
}
