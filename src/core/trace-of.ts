import type { Step, TaskEvent } from "./event.ts";
import type { LastPage, Screenshot } from "./trace.ts";

export interface Trace {
  /** Of every attempt. `seq` is the number of the step's event. */
  steps: (Step & { seq: number; at: number; screenshot?: Screenshot })[];
  lastPage?: LastPage;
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
