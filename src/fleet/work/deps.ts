import type { TaskWorker } from "../../core/queue.ts";
import type { ContextRef } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import type { Term } from "../nats/lease.ts";
import type { NatsStore } from "../store/index.ts";
import type { Claims } from "./claims.ts";

/** An unfinished task. Its entry among the turns lasts until it has finished, and gives its place in its context. */
export interface TaskRef extends ContextRef {
  id: string;
  /** What it weighs in the queue, if anything. */
  bytes?: number;
}

/** This node during one term. */
export interface MemberDeps {
  nats: Nats;
  term: Term;
  store: NatsStore;
  worker: TaskWorker;
  claims: Claims;
  /** For work that nobody waits for. A failure is logged, unless the end of the term caused it. */
  background(work: Promise<unknown>): Promise<void>;
}
