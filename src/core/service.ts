import type { ScreenCommand, ScreenFrame } from "./browser.ts";
import type { TaskEvent } from "./event.ts";
import type { FlowStore, StoredFlow } from "./flow.ts";
import type { Message, WirePart } from "./message.ts";
import type { TaskOptions } from "./options.ts";
import type { StoredFile, TaskPage, TaskQuery } from "./store.ts";
import type { Caller, Task } from "./task.ts";
import type { RegisteredTool } from "./tool.ts";

/** How a request that is sent again is recognised. */
export interface Deduplication {
  /** Equal for one caller's requests that may be repeats of each other. Any JSON. */
  key: unknown;
  /** Stored with the task, as `request.fingerprint`. */
  fingerprint?: string;
  /** Given the task of the last such request, says whether to give it back in place of new work. It may refuse. */
  reuse(first: Task): boolean;
}

export interface Submission {
  /** Its `contextId` chooses the context. With a `taskId` it answers that task's question. */
  message: Message<WirePart>;
  options?: TaskOptions;
  /**
   * With no `contextId`, start a context that the caller can come back to, as A2A does.
   * Otherwise the context ends with the task, or under SESSION_MODE is the caller's shared one.
   */
  keepContext?: boolean;
  deduplicate?: Deduplication;
}

export interface RunAgain extends Pick<TaskOptions, "origin" | "login" | "secrets"> {
  includeUnknown?: boolean;
}

export interface DirectCall {
  name: string;
  args: unknown;
  /** Its `contextId` chooses the context, and its files are saved in the workspace. */
  message: Message<WirePart>;
  options?: TaskOptions;
}

/** Is given each line that a directly called tool reports. */
export type OnProgress = (text: string) => void;

export interface ProfileInfo {
  name: string;
  sites: string[];
  /** Version 0.1 did not note it. */
  savedAt?: number;
}

export interface ContextInfo {
  contextId: string;
  busy: boolean;
  /** Its current task, or else its last. */
  task?: { id: string; title: string };
  waitsForAnswer?: boolean;
  url?: string;
  lastUsedAt: number;
}

/** A caller's own flows. */
export interface FlowService extends Pick<FlowStore, "list" | "save"> {
  get(caller: Caller, name: string, version?: number): Promise<StoredFlow>;
  saveTask(caller: Caller, name: string, taskId: string): Promise<StoredFlow>;
  delete(caller: Caller, name: string): Promise<void>;
}

/** What every API calls. To anyone but its owner, a task, context or file is `not-found`. */
export interface TaskService {
  /** Resolves once the task, or the answer, is durable. */
  submit(caller: Caller, submission: Submission): Promise<Task>;
  /** The task once it has finished or asks a question, or as it stands when the signal aborts or `maxMs` is up. */
  wait(task: Task, signal: AbortSignal, maxMs?: number): Promise<Task>;
  get(caller: Caller, id: string): Promise<Task>;
  /** Like `get`, but a large request is not loaded (see `Task.bodyBytes`). Listed and canceled tasks are the same. */
  getBrief(caller: Caller, id: string): Promise<Task>;
  list(caller: Caller, query: TaskQuery): Promise<TaskPage>;
  /** Stops the work and gives the canceled task. A finished one is `not-cancelable`. */
  cancel(caller: Caller, id: string): Promise<Task>;
  /** A new task with a finished one's request: for a batch, with the rows that are left. One under way is given back. */
  runAgain(caller: Caller, id: string, how: RunAgain): Promise<Task>;
  /** Deletes a finished task with its events and files, and gives it as it was. */
  delete(caller: Caller, id: string): Promise<Task>;
  /** The events after `afterSeq` of a task that `get` or `submit` gave: stored, then live, up to the final status. */
  events(task: Task, afterSeq: number, signal: AbortSignal): AsyncIterable<TaskEvent>;
  /** Calls back with the id of each of the caller's tasks that is made or changes state. Gives a way to stop. */
  watchTasks(caller: Caller, changed: (id: string) => void): () => void;

  /** The tools that callers may use under the operator's policy. */
  tools(): RegisteredTool[];
  /** The same, with this caller's flows. */
  toolsOf(caller: Caller): Promise<RegisteredTool[]>;
  readonly flows: FlowService;
  /**
   * Calls a tool as a turn of a context, and replies with its value and then any files it saved.
   * A refusal to take the call (`busy`, `unsupported`, …) throws; the tool's own failure is in the reply.
   */
  callTool(caller: Caller, call: DirectCall, signal?: AbortSignal, onProgress?: OnProgress): Promise<ToolReply>;

  openFile(caller: Caller, workspaceId: string, name: string): Promise<StoredFile>;

  contexts(caller: Caller): Promise<ContextInfo[]>;
  /** Ends a context, canceling its tasks. With no id: the caller's only or shared one. False if there was none. */
  closeContext(caller: Caller, contextId?: string): Promise<boolean>;
  /** Saves a context's cookies and storage as a profile of the caller's own, and says what was left out. */
  saveProfile(caller: Caller, contextId: string, name: string): Promise<string[]>;
  /** The caller's own, by name. */
  profiles(caller: Caller): Promise<ProfileInfo[]>;
  deleteProfile(caller: Caller, name: string): Promise<void>;
  watchScreen(caller: Caller, contextId: string, signal: AbortSignal): AsyncIterable<ScreenFrame>;
  controlScreen(caller: Caller, contextId: string, command: ScreenCommand): Promise<void>;
}

export interface ToolReply {
  /** Its metadata has `failed` if the call did, or an action's result tells of a failure. */
  message: Message;
  /** Why the call gave no result. The message's one part is then the data part `{error, type}`. */
  error?: string;
}
