import type { ErrorKind } from "./error.ts";
import type { Artifact, Message, Part } from "./message.ts";
import type { TaskOptions } from "./options.ts";
import type { Write } from "./receipt.ts";
import type { RowCounts } from "./tool-task.ts";

export const TASK_STATES = [
  "queued",
  "running",
  "input-required",
  "auth-required",
  "succeeded",
  "failed",
  "canceled",
  "rejected",
] as const;
export type TaskState = (typeof TASK_STATES)[number];

/** Whoever a request came from. Tasks, contexts, files, profiles and webhooks belong to one. */
export type Caller = string;

/** Two callers who use one id have two contexts. */
export interface ContextRef {
  owner: Caller;
  contextId: string;
}

export interface Usage {
  /** As `ERRAND_MODEL` named it at the last call. */
  model?: string;
  modelCalls: number;
  /** Those read from the cache and those written to it included. */
  inputTokens: number;
  cachedInputTokens: number;
  cacheWriteTokens?: number;
  outputTokens: number;
  steps: number;
  /** Time spent running, without time queued or waiting for an answer. */
  runMs: number;
}

/** A task as its events have left it. Plain JSON. */
export interface Task<P extends Part = Part> extends ContextRef {
  id: string;
  state: TaskState;
  /** The answer, the question or the reason for failure, as the state has it. */
  statusMessage?: Message<P>;
  errorKind?: ErrorKind;
  /** The request first, then questions and their answers. */
  history: Message<P>[];
  /** Set if the request is stored apart. `history[0]` then has only its start, and `options` only the small ones. */
  bodyBytes?: number;
  /** The answer first. */
  artifacts: Artifact<P>[];
  /** Whether the task found its context fresh. Known once it has started. */
  context?: "new" | "resumed";
  /** As resolved when it was accepted. Version 0.1 stored only what the request asked for. */
  options: TaskOptions;
  /** Hashes by which a request that is sent again finds this task. */
  request?: { key: string; fingerprint?: string };
  /** Set, and never stored, when the task is given back for such a request. */
  repeated?: true;
  /** With `each`, once its rows have been read. */
  rows?: RowCounts;
  /** The start of its rows' values, for searches. */
  rowText?: string;
  attempts: number;
  hadSideEffect: boolean;
  /** All of its side effects were actions on pages. */
  observed?: boolean;
  /** How many steps have begun to act on a page, and were not seen to end. */
  actingSteps?: number;
  /** `evidenceOf` gives these two as callers see them. */
  writes?: Write[];
  warnings?: string[];
  usage: Usage;
  /** The size of the screenshots in its trace. */
  traceBytes?: number;
  /** Milliseconds since the epoch; `updatedAt` is the last change of state. */
  createdAt: number;
  updatedAt: number;
  /** The number of the last event applied; 0 for a task just made. */
  seq: number;
}

export const ANSWER_ARTIFACT_ID = "answer";

export function isFinished(state: TaskState): boolean {
  return state === "succeeded" || state === "failed" || state === "canceled" || state === "rejected";
}

export function isWaiting(state: TaskState): boolean {
  return state === "input-required" || state === "auth-required";
}

/** Nothing more will happen unless the caller acts. */
export function isSettled(state: TaskState): boolean {
  return isFinished(state) || isWaiting(state);
}

const REPEAT_WINDOW_MS = 600_000;

/** Whether running the task's request again now could do its work twice. */
export function isUnsafeToRepeat({ state, hadSideEffect, updatedAt }: Task): boolean {
  return !isFinished(state) || (hadSideEffect && Date.now() - updatedAt < REPEAT_WINDOW_MS);
}

/** Whether a request that is sent again may still have to find this task. */
export function needsRequestKey(task: Task): boolean {
  return task.request?.fingerprint !== undefined || isUnsafeToRepeat(task);
}

/** The size of what was sent with a task and is stored outside the journal. */
export function inputBytes({ bodyBytes = 0, history }: Task): number {
  return (history[0]?.parts ?? []).reduce((sum, part) => sum + (part.kind === "file" ? part.size : 0), bodyBytes);
}

export function contextKey({ owner, contextId }: ContextRef): string {
  return `${owner.length}:${owner}:${contextId}`;
}

export function newTask(id: string, { owner, contextId }: ContextRef, request: Message, options: TaskOptions): Task {
  const now = Date.now();
  return {
    id,
    owner,
    contextId,
    state: "queued",
    history: [{ ...request, contextId, taskId: id }],
    artifacts: [],
    options,
    attempts: 0,
    hadSideEffect: false,
    usage: { modelCalls: 0, inputTokens: 0, cachedInputTokens: 0, outputTokens: 0, steps: 0, runMs: 0 },
    createdAt: now,
    updatedAt: now,
    seq: 0,
  };
}

/** The task as it was made, for its events to be applied to. */
export function beforeEvents(task: Task): Task {
  const made = newTask(task.id, task, task.history[0] as Message, task.options);
  return { ...made, bodyBytes: task.bodyBytes, createdAt: task.createdAt, updatedAt: task.createdAt };
}

/** Owns the tasks of `errand run` and `errand mcp`, which share a data folder with a server but not its work. */
export const COMMAND_LINE_CALLER: Caller = "local:cli";
