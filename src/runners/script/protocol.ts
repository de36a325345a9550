import type { ErrorKind } from "../../core/error.ts";
import type { TaskContext } from "../../core/tool.ts";
import type { LoadFailure } from "../../tools/load-failure.ts";

export type TaskInfo = Pick<
  TaskContext,
  "owner" | "contextId" | "taskId" | "message" | "history" | "pagesReloaded" | "outputSchema"
>;

export type Method = "call" | "ask" | "saveFile" | "sideEffect" | "progress" | "emit" | "publish";

export interface Failure {
  message: string;
  /** Absent if the script threw an error of its own. */
  kind?: ErrorKind;
  stack?: string;
}

export type Completion = { value: unknown } | { failure: Failure };

export type ToThread =
  /** `unread` counts the thread's messages that the server has not yet read, and `marked` its answers to `mark`. */
  | { type: "load"; file: string; unread: Int32Array; marked: Int32Array }
  | { type: "run"; task: string; info: TaskInfo; workspaceDir: string }
  | ({ type: "reply"; id: number } & Completion);

export type FromThread =
  | { type: "loaded"; failure?: LoadFailure }
  /** With no id, it wants no reply. */
  | { type: "request"; id?: number; method: Method; args: unknown[] }
  /** The thread is blocked until the side-effect mark is stored. */
  | { type: "mark" }
  | ({ type: "done" } & Completion)
  /** Nothing that the last task started is still pending. */
  | { type: "idle" };
