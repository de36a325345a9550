// What a task sent, and what the site is known to have kept of it.
import type { Approval } from "./approval.ts";
import type { Task } from "./task.ts";

/** A request or a socket's message that carried an action's work. */
export interface Write {
  /** A write is reported when it is sent, and again whenever more is known. */
  id: string;
  /** In a batch, whose steps are numbered within each row. */
  row?: number;
  /** The number of the step that caused it, from 1. */
  step?: number;
  /** `WS` for a socket's message. */
  method: string;
  url: string;
  status?: number;
  /** What was sent, by name, with secrets, passwords and tokens masked. */
  fields?: Record<string, string>;
  /** What the site or the page said to it. */
  message?: string;
  /** It is `unknown` until the site has answered. A `read` turned out to keep nothing, as a search does. */
  outcome: "accepted" | "refused" | "unknown" | "read";
  signsIn?: true;
  /** A dry run kept it from leaving the browser. */
  sent?: false;
}

export type ReceiptEntry = Pick<Write, "row" | "step" | "method" | "url" | "status" | "fields" | "message" | "sent">;

/** What the site kept of work that did not succeed. With `none`, it is safe to repeat. */
export type Effect = "none" | "partial" | "unknown";

/** What every API tells of a task, beside its answer. */
export interface Evidence {
  receipt: ReceiptEntry[];
  warnings: string[];
  /** Only of a task that has finished without success. */
  effect?: Effect;
  /** While its question is whether to send this. */
  approval?: Approval;
}

export function receiptOf(writes: readonly Write[]): ReceiptEntry[] {
  return writes
    .filter(({ outcome }) => outcome !== "read")
    .map(({ row, step, method, url, status, fields, message, sent }) => ({
      row,
      step,
      method,
      url,
      status,
      fields,
      message,
      sent,
    }));
}

/** `unobserved` says that something was done whose result Errand could not see, such as a shell command. */
export function effectOf(writes: readonly Write[], unobserved: boolean): Effect {
  const outcomes = writes.filter(({ signsIn }) => !signsIn).map(({ outcome }) => outcome);
  if (unobserved || outcomes.includes("unknown")) return "unknown";
  return outcomes.includes("accepted") ? "partial" : "none";
}

export function evidenceOf(task: Task): Evidence {
  const { state, writes = [], warnings = [], hadSideEffect, observed, actingSteps = 0 } = task;
  const evidence = { receipt: receiptOf(writes), warnings };
  if (state === "input-required") return { ...evidence, approval: task.statusMessage?.metadata?.approval as Approval };
  if (state !== "failed" && state !== "canceled" && state !== "rejected") return evidence;
  return { ...evidence, effect: effectOf(writes, actingSteps > 0 || (hadSideEffect && !observed)) };
}
