import type { Step, TaskEvent } from "./event.ts";
import { receiptOf, type Write } from "./receipt.ts";
import { isFinished } from "./task.ts";
import type { RowResult } from "./tool-task.ts";
import type { LastPage, Screenshot } from "./trace.ts";

export interface Trace {
  /** Of every attempt. `seq` is the number of the step's event. */
  steps: (Step & { seq: number; at: number; screenshot?: Screenshot })[];
  lastPage?: LastPage;
  /** In the order of the file. */
  rows: RowResult[];
}

const CUT_SHORT = "The server stopped during this step, so its outcome is unknown.";

export function traceOf(events: Iterable<TaskEvent>): Trace {
  const steps = new Map<number, Trace["steps"][number]>();
  /** A write may be sent or answered after its step has ended. */
  const writes = new Map<string, Write>();
  /** These two are by row, since each row of a batch numbers its own steps. */
  const byNumber = new Map<number | undefined, Trace["steps"]>();
  const acting = new Map<number | undefined, TaskEvent & { type: "step-started" }>();
  const rows: RowResult[] = [];
  let lastPage: LastPage | undefined;
  for (const event of events) {
    const { seq, at } = event;
    if (event.type === "step") {
      const step = { ...event.step, seq, at };
      steps.set(seq, step);
      byNumber
        .set(step.row, byNumber.get(step.row) ?? [])
        .get(step.row)
        ?.push(step);
      acting.delete(step.row);
    } else if (event.type === "step-started" && event.acts) acting.set(event.row, event);
    else if (event.type === "write") writes.set(event.write.id, event.write);
    else if (event.type === "screenshot")
      Object.assign(steps.get(event.stepSeq) ?? {}, { screenshot: event.screenshot });
    else if (event.type === "row") rows.push(event);
    else if (event.type === "last-page") lastPage = event.page;
    else if (event.type === "status" && (event.attempt || isFinished(event.state))) {
      if (event.attempt) lastPage = undefined;
      for (const { row, tool, args, seq, at } of acting.values()) {
        const number = (byNumber.get(row)?.length ?? 0) + 1;
        const sent = [...writes.values()].filter((write) => write.row === row && write.step === number);
        for (const { id } of sent) writes.delete(id);
        steps.set(seq, { row, tool, args, ok: false, summary: CUT_SHORT, ms: 0, writes: receiptOf(sent), seq, at });
      }
      acting.clear();
    }
  }
  const stepOf = ({ row, step = 0 }: Write): Step | undefined => byNumber.get(row)?.[step - 1];
  for (const [step, sent] of Map.groupBy(writes.values(), stepOf)) if (step) step.writes = receiptOf(sent);
  return { steps: [...steps.values()], lastPage, rows: rows.sort((a, b) => a.row - b.row) };
}
