import { invalidField, shownError } from "../../core/error.ts";
import type { Task } from "../../core/task.ts";
import type { RequestContext } from "./request-context.ts";

/** Python's A2A clients drop a stream that is quiet for 5 s. */
export const KEEP_ALIVE_MS = 2000;
const HEADERS = { "content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no" };

export interface SseFrame {
  event?: string;
  id?: string | number;
  /** A string is sent as it is; anything else as JSON. */
  data: unknown;
}

function format({ event, id, data }: SseFrame): string {
  const lines = (typeof data === "string" ? data : JSON.stringify(data)).replace(/\r\n?|\n/g, "\ndata: ");
  return `${event ? `event: ${event}\n` : ""}${id === undefined ? "" : `id: ${id}\n`}data: ${lines}\n\n`;
}

/** The number of the task's event that a `Last-Event-ID` header names, if there is such a header. */
export function lastEventSeq(header: string | null | undefined, task: Task): number | undefined {
  if (!header) return undefined;
  if (/^\d+$/.test(header) && Number(header) <= task.seq) return Number(header);
  throw invalidField("Last-Event-ID", `expected the id of an event of this task, from 0 to ${task.seq}`);
}

/** The one SSE writer. Frames are pulled as fast as the client reads; the signal aborts when it leaves. */
export function eventStream(http: RequestContext, frames: (signal: AbortSignal) => AsyncIterable<SseFrame>): Response {
  const { request, caller, deps } = http;
  // The router answers HEAD by reading the whole body, which here may never end.
  if (request.method === "HEAD") return new Response(null, { headers: HEADERS });
  const over = new AbortController();
  deps.streams.acquire(caller, over.signal);
  http.keepOpen();
  const source = frames(over.signal)[Symbol.asyncIterator]();
  let keepAlive: Timer;
  const end = (): void => {
    clearInterval(keepAlive);
    over.abort();
    source.return?.().catch((error) => shownError(error, deps.log));
  };
  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      keepAlive = setInterval(() => {
        if (controller.desiredSize) controller.enqueue(Buffer.from(": keep-alive\n\n"));
      }, KEEP_ALIVE_MS);
    },
    async pull(controller) {
      try {
        const { done, value } = await source.next();
        if (over.signal.aborted) return;
        if (!done) return controller.enqueue(Buffer.from(format(value)));
        controller.close();
      } catch (error) {
        controller.error(over.signal.aborted ? undefined : shownError(error, deps.log));
      }
      end();
    },
    cancel: end,
  });
  if (request.signal.aborted) end();
  request.signal.addEventListener("abort", end);
  return new Response(body, { headers: HEADERS });
}
