import type { TaskEvent } from "./event.ts";
import type { Flow } from "./flow.ts";
import type { JsonSchema } from "./schema.ts";
import type { Caller, Task } from "./task.ts";
import type { RegisteredTool, RunContext } from "./tool.ts";

/** What a task does once for its `args`, or for each of its rows: a tool's call, or a template. */
export interface Work {
  /** The arguments that it takes, to which a file's columns are matched. */
  input?: JsonSchema;
  /** True while it is still being learned, when rows must not run side by side. */
  readonly runsAlone?: boolean;
  run(ctx: RunContext, args: Record<string, unknown>): Promise<unknown>;
}

/** Templates and flows, as the task service sees them. */
export interface Jobs {
  /** `flow` names where it is stored. With no `task`, that flow is the work. */
  work(caller: Caller, job: { task?: string; isTemplate?: boolean; flow?: string }): Promise<Work>;
  /** The caller's flows. */
  tools(caller: Caller): Promise<RegisteredTool[]>;
  flowOf(task: Task, events: readonly TaskEvent[], tools: readonly RegisteredTool[]): Flow;
}
