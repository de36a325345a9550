import type { Settings } from "../settings.ts";
import type { ScreenCommand, ScreenFrame } from "./browser.ts";
import { ErrandError } from "./error.ts";
import type { Message } from "./message.ts";
import type { ContextInfo, DirectCall, OnProgress, ToolReply } from "./service.ts";
import type { Store } from "./store.ts";
import type { Caller, ContextRef, Task } from "./task.ts";

/** What can be asked of the worker that holds a context. Arguments and results are plain JSON, signals and callbacks aside. */
export interface ContextControl {
  /** Resolves once the task's final state is durable, whichever that is. */
  cancel(task: ContextRef & { id: string }): Promise<void>;
  /** Resolves once the answer is durable, with the task as it then stood. */
  answer(task: ContextRef & { id: string; encryptedSecrets?: string }, message: Message): Promise<Task>;
  callTool(context: ContextRef, call: DirectCall, signal?: AbortSignal, onProgress?: OnProgress): Promise<ToolReply>;
  closeContext(context: ContextRef): Promise<boolean>;
  saveProfile(context: ContextRef, name: string): Promise<string[]>;
  watchScreen(context: ContextRef, signal: AbortSignal): AsyncIterable<ScreenFrame>;
  controlScreen(context: ContextRef, command: ScreenCommand): Promise<void>;
}

export type WorkerEvents = {
  /** A slot came free, and no turn on this node is waiting for it. */
  "slot-freed": [];
  /** The context's browser is closed by now. */
  "context-ended": [ContextRef];
};

/** This node's worker, as a queue drives it. */
export interface TaskWorker extends ContextControl {
  readonly stopping: boolean;
  /** Turns that hold a slot, and turns that wait for their first. */
  readonly running: number;
  /** A batch is under way, so a slot comes free after its row. */
  readonly runsRows: boolean;
  readonly backlog: number;
  /** Listens until the signal aborts. */
  on<Name extends keyof WorkerEvents>(
    name: Name,
    signal: AbortSignal,
    listener: (...args: WorkerEvents[Name]) => void,
  ): void;
  /** Refuses with `busy` if no further turn of this caller may wait here. */
  requireCapacity(owner: Caller, bytes?: number): void;
  /** Stores a new task and queues it. */
  admit(task: Task): Promise<void>;
  /** Runs a stored task. Resolves when this node is done with it, and never rejects. */
  run(task: Task): Promise<void>;
  describeContexts(owner: Caller): ContextInfo[];
  holds(context: ContextRef): boolean;
  /** If this node is full and none of the context's turns has started, drops them all, still queued, and says so. */
  decline(context: ContextRef): boolean;
  /** The context as plain JSON for `importContext`, if it holds anything, and holds no login that may not go along. */
  exportContext(context: ContextRef, withLogin: boolean): Promise<{ state: unknown; lastUsedAt: number } | undefined>;
  importContext(context: ContextRef, state: unknown): Promise<void>;
  /** The context is no longer this node's: its turns stop at once, and record nothing. */
  release(context: ContextRef): Promise<void>;
  /** Takes no more work. Queued tasks stay queued in the journal; running ones get the grace period. */
  stop(graceMs: number): Promise<void>;
  /** Releases every context. */
  close(): Promise<void>;
}

/** Gets work to the worker that holds its context: this process's own, or one of a fleet. */
export interface Queue {
  /** Starts feeding this node's worker. What a stopped server left unfinished is taken up, and `resume` called. */
  start(resume?: () => Promise<void>): Promise<void>;
  /** Journals a new task and queues it. Refuses with `busy` or `unavailable`. No node knows a context just created. */
  add(task: Task, contextIsNew?: boolean): Promise<void>;
  readonly control: ContextControl;
  contexts(owner: Caller): Promise<ContextInfo[]>;
  /** Tasks waiting to start. */
  depth(): Promise<number>;
  /** Runs `work` unless some node is already running work of this name. Its signal aborts when that right is lost. */
  exclusively(name: string, work: (signal: AbortSignal) => Promise<void>): Promise<void>;
  /** Stops the worker, giving its running tasks this long. */
  stop(graceMs: number): Promise<void>;
}

/** All that differs between a single server and a node of a fleet. */
export interface Backend {
  store: Store;
  queueFor(worker: TaskWorker): Queue;
  /** In a fleet: aborts every turn if this node's lease has run out, which after a pause no timer has yet noticed. */
  checkLease?(): void;
}

const QUEUE_LIMITS = {
  maxQueued: "ERRAND_MAX_QUEUED",
  maxQueuedPerCaller: "ERRAND_MAX_QUEUED_PER_CALLER",
  maxQueuedBytes: "ERRAND_MAX_QUEUED_BYTES, of which one caller gets half,",
};

export function queueFull(settings: Settings, limit: keyof typeof QUEUE_LIMITS): ErrandError {
  const message = `The queue is full (${QUEUE_LIMITS[limit]} is ${settings[limit]}). Try again shortly.`;
  return new ErrandError("busy", message, { retryAfterSecs: 5 });
}

/** Refuses a request of this size, given the bytes that wait already. One that would wait alone always fits. */
export function requireQueueBytes(settings: Settings, bytes: number, queued: { total: number; own: number }): void {
  const exceeds = (held: number, limit: number): boolean => bytes > 0 && held > 0 && held + bytes > limit;
  const { maxQueuedBytes } = settings;
  if (exceeds(queued.total, maxQueuedBytes) || exceeds(queued.own, maxQueuedBytes / 2)) {
    throw queueFull(settings, "maxQueuedBytes");
  }
}
