import type { ScreenCommand, ScreenFrame } from "../core/browser.ts";
import type { Message } from "../core/message.ts";
import type { ContextInfo, DirectCall, ToolReply } from "../core/service.ts";
import type { Caller, ContextRef, Task } from "../core/task.ts";

/** What can be asked of the worker that holds a context. Arguments and results are plain JSON, signals aside. */
export interface ContextControl {
  /** Resolves once the task's final state is durable, whichever that is. */
  cancel(task: ContextRef & { id: string }): Promise<void>;
  /** Resolves once the answer is durable, with the task as it then stood. */
  answer(task: ContextRef & { id: string }, message: Message): Promise<Task>;
  callTool(context: ContextRef, call: DirectCall, signal?: AbortSignal): Promise<ToolReply>;
  closeContext(context: ContextRef): Promise<boolean>;
  saveProfile(context: ContextRef, name: string): Promise<void>;
  watchScreen(context: ContextRef, signal: AbortSignal): AsyncIterable<ScreenFrame>;
  controlScreen(context: ContextRef, command: ScreenCommand): Promise<void>;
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
