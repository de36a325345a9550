import type { Task, TaskState } from "../core/task.ts";

/** What this node has done since it started. */
export class NodeCounters {
  readonly tasks: Partial<Record<TaskState, number>> = { succeeded: 0, failed: 0, canceled: 0, rejected: 0 };
  runMs = 0;
  steps = 0;
  modelCalls = 0;
  inputTokens = 0;
  outputTokens = 0;
  toolCalls = 0;

  add({ state, usage }: Task): void {
    this.tasks[state] = (this.tasks[state] ?? 0) + 1;
    for (const name of ["runMs", "steps", "modelCalls", "inputTokens", "outputTokens"] as const) {
      this[name] += usage[name];
    }
  }
}
