import type { Task } from "../../core/task.ts";
import type { KvStores } from "../nats/layout.ts";

/** A task's row in the index. It is written again at each change of state, so finished ones lie oldest first. */
export interface IndexRow extends Pick<Task, "id" | "owner" | "state" | "updatedAt" | "seq"> {
  bytes: number;
  /** What a search finds it by. Version 0.1 wrote none. */
  tokens?: string;
  requestKey?: string;
}

/** Retention's running account, by places in the index. */
export interface RetentionState {
  /** Finished rows up to here have been added to `bytes`. */
  counted: number;
  /** Finished rows up to here have been taken off again, and their tasks are gone or going. */
  expired: number;
  /** Too high by the tasks that callers have deleted, until it is next past the limit and is counted anew. */
  bytes: number;
  /** The records of objects up to here have been checked for orphans. */
  swept: number;
}

export const RETENTION_KEY = "retention";

export async function readRetentionState({ records }: KvStores): Promise<{ progress: RetentionState; seq: number }> {
  const entry = await records.last(RETENTION_KEY);
  return { progress: entry?.json() ?? { counted: 0, expired: 0, bytes: 0, swept: 0 }, seq: entry?.seq ?? 0 };
}
