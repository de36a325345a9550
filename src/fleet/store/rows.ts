import type { Task } from "../../core/task.ts";
import type { Shelves } from "../nats/layout.ts";

/** A task's line in the index. It is written again at each change of state, so finished ones lie oldest first. */
export interface Row extends Pick<Task, "id" | "owner" | "state" | "updatedAt" | "seq"> {
  bytes: number;
}

/** Retention's running account, by places in the index. */
export interface Ledger {
  /** Finished rows up to here have been added to `bytes`. */
  counted: number;
  /** Finished rows up to here have been taken off again, and their tasks are gone or going. */
  expired: number;
  bytes: number;
  /** The notes of objects up to here have been checked for litter. */
  swept: number;
}

export const LEDGER_KEY = "retention";

export async function readLedger({ records }: Shelves): Promise<{ ledger: Ledger; seq: number }> {
  const entry = await records.last(LEDGER_KEY);
  return { ledger: entry?.json() ?? { counted: 0, expired: 0, bytes: 0, swept: 0 }, seq: entry?.seq ?? 0 };
}
