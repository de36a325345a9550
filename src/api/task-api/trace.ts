import { type Static, Type } from "@sinclair/typebox";
import type { TaskEvent } from "../../core/event.ts";
import type { TaskService } from "../../core/service.ts";
import type { Task } from "../../core/task.ts";
import type { LastPage, Screenshot } from "../../core/trace.ts";
import { type Trace, traceOf } from "../../core/trace-of.ts";
import { Receipt } from "../task-view.ts";

const screenshot = Type.Optional(Type.String({ description: "The URL of a JPEG" }));

const last_page = Type.Optional(Type.Object({ url: Type.String(), text: Type.String(), screenshot }));

export const TraceView = Type.Object({
  steps: Type.Array(
    Type.Object({
      row: Type.Optional(Type.Integer()),
      tool: Type.String(),
      args: Type.Unknown(),
      ok: Type.Boolean(),
      summary: Type.String(),
      at: Type.String({ format: "date-time", description: "When it ended" }),
      ms: Type.Integer(),
      url: Type.Optional(Type.String({ description: "The page that it ended on" })),
      events: Type.Array(Type.Object({ type: Type.String() })),
      requests: Type.Array(
        Type.Object({ method: Type.String(), url: Type.String(), status: Type.Optional(Type.Integer()) }),
        { description: "The writes that it sent; one that was never answered has no status" },
      ),
      log: Type.Array(Type.String(), { description: "Each request, and why it was waited for or ignored" }),
      screenshot,
    }),
  ),
  last_page,
  rows: Type.Optional(
    Type.Array(
      Type.Object({
        row: Type.Integer(),
        status: Type.String(),
        error: Type.Optional(Type.String()),
        receipt: Receipt,
        last_page,
      }),
    ),
  ),
});
export type TraceView = Static<typeof TraceView>;

/** The trace as far as the task had got when it was read. */
export async function readTrace(service: TaskService, task: Task, signal: AbortSignal): Promise<Trace> {
  const events: TaskEvent[] = [];
  for await (const event of task.seq > 0 ? service.events(task, 0, signal) : []) {
    events.push(event);
    if (event.seq >= task.seq) break;
  }
  return traceOf(events);
}

export function toTraceView({ steps, lastPage, rows }: Trace, link: (screenshot: Screenshot) => string): TraceView {
  const pageView = (page?: LastPage): TraceView["last_page"] =>
    page && { ...page, screenshot: page.screenshot && link(page.screenshot) };
  return {
    steps: steps.map(
      ({ row, tool, args, ok, summary, at, ms, url, events = [], writes = [], log = [], screenshot }) => ({
        ...{ row, tool, args, ok, summary, at: new Date(at).toISOString(), ms, url, events },
        requests: writes.map(({ method, url, status }) => ({ method, url, status })),
        log,
        screenshot: screenshot && link(screenshot),
      }),
    ),
    last_page: pageView(lastPage),
    rows:
      rows.length > 0
        ? rows.map(({ row, status, error, receipt = [], page }) => ({
            row,
            status,
            error,
            receipt,
            last_page: pageView(page),
          }))
        : undefined,
  };
}
