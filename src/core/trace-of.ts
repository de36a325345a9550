import type { Step, TaskEvent } from "./event.ts";
import { receiptOf, type Write } from "./receipt.ts";
import { isFinished } from "./task.ts";
import type { LastPage, Screenshot } from "./trace.ts";

export interface Trace {
  /** Of every attempt. `seq` is the number of the step's event. */
  steps: (Step & { seq: number; at: number; screenshot?: Screenshot })[];
  lastPage?: LastPage;
}

const CUT_SHORT = "The server stopped during this step, so its outcome is unknown.";

export function traceOf(events: Iterable<TaskEvent>): Trace {
  const steps = new Map<number, Trace["steps"][number]>();
  /** A write may be sent or answered after its step has ended. */
  const writes = new Map<string, Write>();
  const byNumber: Trace["steps"] = [];
  let acting: (TaskEvent & { type: "step-started" }) | undefined;
  let lastPage: LastPage | undefined;
  for (const event of events) {
    const { seq, at } = event;
    if (event.type === "step") {
      const step = { ...event.step, seq, at };
      steps.set(seq, step);
      byNumber.push(step);
      acting = undefined;
    } else if (event.type === "step-started" && event.acts) acting = event;
    else if (event.type === "write") writes.set(event.write.id, event.write);
    else if (event.type === "screenshot")
      Object.assign(steps.get(event.stepSeq) ?? {}, { screenshot: event.screenshot });
    else if (event.type === "last-page") lastPage = event.page;
    else if (event.type === "status" && (event.attempt || isFinished(event.state))) {
      if (event.attempt) lastPage = undefined;
      if (!acting) continue;
      const sent = [...writes.values()].filter(({ step }) => step === byNumber.length + 1);
      for (const { id } of sent) writes.delete(id);
      const { tool, args } = acting;
      steps.set(acting.seq, {
        tool,
        args,
        ok: false,
        summary: CUT_SHORT,
        ms: 0,
        writes: receiptOf(sent),
        seq: acting.seq,
        at: acting.at,
      });
      acting = undefined;
    }
  }
  for (const [number = 0, sent] of Map.groupBy(writes.values(), ({ step }) => step))
    Object.assign(byNumber[number - 1] ?? {}, { writes: receiptOf(sent) });
  return { steps: [...steps.values()], lastPage };
}
