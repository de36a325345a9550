import type { ErrorKind } from "./error.ts";
import type { Artifact, Message, Part } from "./message.ts";
import type { PageEvent } from "./page.ts";
import type { ReceiptEntry, Write } from "./receipt.ts";
import type { TargetRow } from "./targets.ts";
import { ANSWER_ARTIFACT_ID, isFinished, isWaiting, type Task, type TaskState } from "./task.ts";
import type { RowResult } from "./tool-task.ts";
import type { LastPage, Screenshot } from "./trace.ts";

const MAX_WARNINGS = 50;
const ROW_TEXT_CHARS = 100_000;

/** What a browser tool acted on and where that left the page: enough to replay the step without refs. */
export interface StepDetail {
  /** For each argument that named an element, a target that does not depend on a ref, such as `button "Save"`. */
  targets?: Record<string, string>;
  rows?: Record<string, TargetRow>;
  /** The arguments as a flow or a model wrote them, before values were put in. */
  template?: Record<string, unknown>;
  /** It was a flow's own step, not a model's choice. */
  replayed?: true;
  url?: string;
  title?: string;
  /** The first lines that an action which sent a write brought onto the page. */
  shown?: string[];
  /** A program made the call; the program's own step follows its last call's. */
  inProgram?: true;
  /** It was stored before it acted, and has run to its end, so all that it sent is known. */
  observed?: true;
  /** Each is absent if there were none. */
  events?: PageEvent[];
  writes?: ReceiptEntry[];
  /** A line for each request, which says why it was waited for or ignored. */
  log?: string[];
}

/** One finished tool call, with secrets masked. */
export interface Step extends StepDetail {
  row?: number;
  tool: string;
  args: unknown;
  ok: boolean;
  /** The first line of the result, or the error. */
  summary: string;
  ms: number;
}

export interface ModelCall {
  /** Like `cacheWriteTokens`, absent from what versions up to 0.2.0 stored. */
  model?: string;
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteTokens?: number;
  outputTokens: number;
  ms: number;
  /** What the model said beside its actions. */
  note?: string;
}

export interface StatusChange<P extends Part = Part> {
  type: "status";
  state: TaskState;
  message?: Message<P>;
  errorKind?: ErrorKind;
  /** Set when an attempt starts. */
  attempt?: number;
  /** The last attempt only waited for an answer when its server stopped, so it does not count. */
  refund?: true;
  context?: "new" | "resumed";
}

export type TaskChange<P extends Part = Part> =
  | StatusChange<P>
  /** The caller's answer to a question. */
  | { type: "input"; message: Message<P> }
  /** A line about the work, or with `emitted` a runner's own streamed text. */
  | { type: "progress"; text: string; emitted?: boolean }
  /** Stored before a step `acts` on a page. For any other step, only if it takes a while. */
  | { type: "step-started"; tool: string; args: unknown; acts?: true; row?: number }
  /** Takes the place of an earlier one with the same id. */
  | { type: "write"; write: Write }
  | { type: "warning"; text: string }
  | { type: "step"; step: Step }
  | { type: "screenshot"; stepSeq: number; screenshot: Screenshot }
  | { type: "last-page"; page: LastPage }
  | { type: "model-call"; call: ModelCall }
  | { type: "artifact"; artifact: Artifact<P>; append: boolean; lastChunk: boolean }
  /** The rows of `each`, as they were read, and then how each ended. */
  | { type: "rows"; rows: Record<string, unknown>[]; earlierIds?: (string | null)[] }
  | ({ type: "row" } & RowResult)
  /** The site kept nothing of a try at this row, which is still to be run: after `notBefore`, if the site is busy. */
  | { type: "row-again"; row: number; text?: string; notBefore?: number }
  /**
   * Stored before the first action, of the task or of a row, that could not safely be repeated. It is `observed` if it
   * is a page's, whose writes Errand sees.
   */
  | { type: "side-effect"; row?: number; observed?: true };

/** Events are numbered from 1, with no gaps. */
export type TaskEvent<P extends Part = Part> = TaskChange<P> & { seq: number; at: number };

/** Applies an event to the task, in place, so that a long stream of chunks costs no more than its length. */
export function applyEvent(task: Task, event: TaskEvent): void {
  if (isFinished(task.state)) throw new Error(`Task ${task.id} has finished, and cannot change`);
  task.seq = event.seq;
  switch (event.type) {
    case "status":
      applyStatus(task, event);
      break;
    case "input":
      task.history.push(event.message);
      break;
    case "step-started":
      if (event.acts) task.actingSteps = (task.actingSteps ?? 0) + 1;
      break;
    case "step":
      task.usage.steps += 1;
      if (event.step.observed) task.actingSteps = (task.actingSteps ?? 0) - 1;
      break;
    case "write": {
      task.writes ??= [];
      const known = task.writes.findLastIndex(({ id }) => id === event.write.id);
      task.writes[known < 0 ? task.writes.length : known] = event.write;
      break;
    }
    case "warning":
      task.warnings = [...new Set([...(task.warnings ?? []), event.text])].slice(0, MAX_WARNINGS);
      break;
    case "model-call":
      task.usage.modelCalls += 1;
      task.usage.inputTokens += event.call.inputTokens;
      task.usage.cachedInputTokens += event.call.cachedInputTokens;
      task.usage.cacheWriteTokens = (task.usage.cacheWriteTokens ?? 0) + (event.call.cacheWriteTokens ?? 0);
      task.usage.model = event.call.model;
      task.usage.outputTokens += event.call.outputTokens;
      break;
    case "artifact":
      applyArtifact(task.artifacts, event.artifact, event.append);
      break;
    case "screenshot":
    case "last-page": {
      const { screenshot } = "page" in event ? event.page : event;
      task.traceBytes = (task.traceBytes ?? 0) + (screenshot?.size ?? 0);
      break;
    }
    case "rows":
      task.rows = { total: event.rows.length, succeeded: 0, failed: 0, unknown: 0 };
      task.rowText = [...new Set(event.rows.flatMap(Object.values))].join(" ").slice(0, ROW_TEXT_CHARS).toWellFormed();
      break;
    case "row":
      task.rows &&= { ...task.rows, [event.status]: task.rows[event.status] + 1 };
      break;
    case "side-effect":
      task.observed = event.observed && (task.observed || !task.hadSideEffect);
      task.hadSideEffect = true;
      break;
  }
}

/** Numbers a change as the task's next event, and applies it. */
export function applyChange(task: Task, change: TaskChange): TaskEvent {
  const event = { ...change, seq: task.seq + 1, at: Math.max(Date.now(), task.updatedAt) };
  applyEvent(task, event);
  return event;
}

function applyStatus(task: Task, event: StatusChange & { at: number }): void {
  if (task.state === "running") task.usage.runMs += event.at - task.updatedAt;
  task.state = event.state;
  task.statusMessage = event.message;
  task.errorKind = event.errorKind;
  task.context = event.context ?? task.context;
  task.updatedAt = event.at;
  if (event.attempt) {
    task.attempts = event.attempt;
    task.artifacts = [];
  }
  if (event.refund) task.attempts -= 1;
  const isNew = event.message?.id !== task.history.at(-1)?.id;
  if (event.message && isNew && isWaiting(event.state)) task.history.push(event.message);
}

function applyArtifact(artifacts: Artifact[], artifact: Artifact, append: boolean): void {
  const known = artifacts.findLast(({ id }) => id === artifact.id);
  const copy = { ...artifact, parts: [...artifact.parts] };
  if (known && append) known.parts.push(...artifact.parts);
  else if (known) Object.assign(known, copy);
  else if (artifact.id === ANSWER_ARTIFACT_ID) artifacts.unshift(copy);
  else artifacts.push(copy);
}

/** The one line that a stream shows for an event while the task works, if it has one. */
export function progressLine(event: TaskEvent): string | undefined {
  if (event.type === "progress") return event.text;
  if (event.type === "row-again") return event.text && `Row ${event.row}: ${event.text}`;
  if (event.type === "row" && event.skipped) return `Row ${event.row}: skipped, as its status is ${event.status}`;
  if (event.type === "row")
    return `Row ${event.row}: ${event.status}${event.error ? `. ${event.error.split("\n", 1)[0]}` : ""}`;
  if (event.type === "step") return `${event.step.tool}${event.step.ok ? "" : " failed"}: ${event.step.summary}`;
  return undefined;
}
