import type { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { Caller } from "../../core/task.ts";
import { baseUrlOf, callerOf, keepOpen } from "../http/exchange.ts";
import { eventStream } from "../http/sse.ts";
import type { Codec } from "./codec/codec.ts";
import { shownError } from "./errors.ts";
import type { Call } from "./operations.ts";
import type { Stream } from "./streams.ts";

export class HttpCall implements Call {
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

  hold(): AbortSignal {
    keepOpen(this.request);
    return this.request.signal;
  }
}

/** How a binding wraps what goes in one event. */
export interface Framing {
  result(update: object): object;
  error(error: ErrandError): object;
}

export function streamResponse({ request, codec }: HttpCall, stream: Stream, framing: Framing, log: Logger): Response {
  return eventStream(request, async function* (signal) {
    try {
      for await (const { seq, update } of stream(signal)) {
        yield { id: seq?.toString(), data: framing.result(codec.writeUpdate(update)) };
      }
    } catch (thrown) {
      if (!signal.aborted) yield { event: "error", data: framing.error(shownError(thrown, log)) };
    }
  });
}
