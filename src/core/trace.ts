import type { Step, TaskEvent } from "./event.ts";
import { sideWorkspaceId } from "./workspace.ts";

/** What a task keeps beside its steps: its last page if it does not succeed, also a screenshot of each step, or neither. */
export const TRACE_LEVELS = ["failure", "steps", "off"] as const;
export type TraceLevel = (typeof TRACE_LEVELS)[number];

/** A JPEG in the task's trace workspace. */
export interface Screenshot {
  name: string;
  size: number;
}

/** With secrets masked. A page that does not answer has no screenshot, and its text says why. */
export interface LastPage {
  url: string;
  text: string;
  screenshot?: Screenshot;
}

export interface Trace {
  /** Of every attempt. `seq` is the number of the step's event. */
  steps: (Step & { seq: number; at: number; screenshot?: Screenshot })[];
  lastPage?: LastPage;
}

export function traceWorkspaceId(taskId: string): string {
  return sideWorkspaceId(taskId, "trace");
}

export function traceOf(events: Iterable<TaskEvent>): Trace {
  const steps = new Map<number, Trace["steps"][number]>();
  let lastPage: LastPage | undefined;
  for (const event of events) {
    if (event.type === "step") steps.set(event.seq, { ...event.step, seq: event.seq, at: event.at });
    else if (event.type === "screenshot")
      Object.assign(steps.get(event.stepSeq) ?? {}, { screenshot: event.screenshot });
    else if (event.type === "last-page") lastPage = event.page;
    else if (event.type === "status" && event.attempt) lastPage = undefined;
  }
  return { steps: [...steps.values()], lastPage };
}
