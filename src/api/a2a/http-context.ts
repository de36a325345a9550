import type { ErrandError } from "../../core/error.ts";
import type { Caller } from "../../core/task.ts";
import { baseUrlOf, callerOf, keepOpen, requestContextOf } from "../http/request-context.ts";
import { eventStream } from "../http/sse.ts";
import type { Codec } from "./codec/codec.ts";
import { shownError } from "./errors.ts";
import type { BindingDeps, OperationContext, StreamOperation } from "./operations.ts";

export class HttpOperationContext implements OperationContext {
  readonly request: Request;
  readonly codec: Codec;
  readonly caller: Caller;

  constructor(request: Request, codec: Codec) {
    this.request = request;
    this.codec = codec;
    this.caller = callerOf(request);
  }

  get baseUrl(): string {
    return baseUrlOf(this.request);
  }

  get lastEventId(): string | undefined {
    return this.request.headers.get("last-event-id") ?? undefined;
  }

  keepOpen(): AbortSignal {
    keepOpen(this.request);
    return this.request.signal;
  }
}

/** How a binding wraps what goes in one event. */
export interface Framing {
  result(update: object): object;
  error(error: ErrandError): object;
}

export async function streamResponse(
  { operations, log }: BindingDeps,
  ctx: HttpOperationContext,
  { operation, params, framing }: { operation: StreamOperation; params: unknown; framing: Framing },
): Promise<Response> {
  const { request, caller, codec } = ctx;
  // First, so that a refused stream starts no task.
  requestContextOf(request).streams.checkLimit(caller);
  const stream = await operations[operation](params, ctx);
  return eventStream(request, async function* (signal) {
    try {
      for await (const { seq, update } of stream(signal)) {
        yield { id: seq, data: framing.result(codec.writeUpdate(update)) };
      }
    } catch (thrown) {
      if (!signal.aborted) yield { event: "error", data: framing.error(shownError(thrown, log)) };
    }
  });
}
