import { type ErrandError, shownError } from "../../core/error.ts";
import type { Origin } from "../../core/options.ts";
import type { Caller } from "../../core/task.ts";
import type { RequestContext } from "../http/request-context.ts";
import { eventStream } from "../http/sse.ts";
import { requestOrigin } from "../origin.ts";
import type { Codec } from "./codec/codec.ts";
import type { BindingDeps, OperationContext, StreamOperation } from "./operations.ts";

export class HttpOperationContext implements OperationContext {
  readonly caller: Caller;

  constructor(
    readonly http: RequestContext,
    readonly codec: Codec,
  ) {
    this.caller = http.caller;
  }

  get baseUrl(): string {
    return this.http.baseUrl;
  }

  get origin(): Origin {
    return { ...requestOrigin("a2a", this.http.request.headers), separatePort: this.http.deps.separatePort };
  }

  get lastEventId(): string | undefined {
    return this.http.request.headers.get("last-event-id") ?? undefined;
  }

  keepOpen(): AbortSignal {
    return this.http.keepOpen();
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
  const { http, caller, codec } = ctx;
  // First, so that a refused stream starts no task.
  http.deps.streams.checkLimit(caller);
  const stream = await operations[operation](params, ctx);
  return eventStream(http, async function* (signal) {
    try {
      for await (const { seq, update } of stream(signal)) {
        yield { id: seq, data: framing.result(codec.writeUpdate(update)) };
      }
    } catch (thrown) {
      if (!signal.aborted) yield { event: "error", data: framing.error(shownError(thrown, log)) };
    }
  });
}
