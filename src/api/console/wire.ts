import type { TaskEvent } from "../../core/event.ts";
import { readableText } from "../../core/message.ts";
import type { Origin } from "../../core/options.ts";
import type { Mode } from "../../core/policy.ts";
import type { RemoteStatus } from "../../core/remote.ts";
import type { JsonSchema } from "../../core/schema.ts";
import type { Task, TaskState } from "../../core/task.ts";
import { callOf } from "../../core/tool-task.ts";

/** What the console's routes send to its page. None of it is a public interface. */

export interface Overview {
  name: string;
  baseUrl: string;
  model?: string;
  /** The operator's code runs every task, whether or not a model is set. */
  scripted: boolean;
  mode: Mode;
  defaultProfile?: string;
  offeredProfiles: string[];
  tools: { name: string; description: string; source: string; input?: JsonSchema }[];
  remotes: RemoteStatus[];
}

export interface TaskSummary {
  id: string;
  state: TaskState;
  /** The start of the request. */
  title: string;
  updatedAt: number;
  /** Version 0.1 did not note it. */
  api?: Origin["api"];
}

export interface TaskListing {
  tasks: TaskSummary[];
  total: number;
}

/** The task as it stands, and then every event from the first. */
export type TaskFeedItem = { type: "task"; task: Task } | TaskEvent;

export const MAX_LISTED_TASKS = 1000;

/** The request in words. A tool task's rows are left out. */
export function requestTitle({ history, options }: Task): string {
  const parts = history[0]?.parts ?? [];
  const call = options.toolCall && parts[0]?.kind === "data" && callOf({ parts });
  if (!call) return readableText(parts);
  const args = Object.keys(call.args ?? {}).length > 0 ? ` ${JSON.stringify(call.args)}` : "";
  const rows = Array.isArray(call.each) ? `${call.each.length} rows` : `the rows of ${call.each}`;
  return `${call.tool ?? call.task}${args}${call.each ? `, for each of ${rows}` : ""}`;
}
