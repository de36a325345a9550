import type { Msg } from "@nats-io/transport-node";
import { ErrandError, type ErrorDetails, type ErrorKind, toErrandError } from "../../core/error.ts";
import type { Nats } from "../nats/index.ts";
import type { Term } from "../nats/lease.ts";
import { unavailable } from "../nats/link.ts";

/** The node asked does not hold the context, or is not there. It has done nothing, so asking again is safe. */
export const NOT_HERE = unavailable("The context is moving to another node");
/** It may or may not have done what it was asked. */
export const WENT_SILENT = new ErrandError("unavailable", "The node that held this context stopped answering.");

export interface CallContext {
  signal: AbortSignal;
  /** Hands the caller an item of a stream, and resolves when the caller is ready for the next. */
  emit?(item: unknown): Promise<void>;
}

export type Serve<Request> = (request: Request, context: CallContext) => Promise<unknown>;

/** An empty frame says that the call is still running. */
interface Frame {
  item?: unknown;
  end?: { value?: unknown; notHere?: boolean; error?: ErrorDetails & { kind: ErrorKind; message: string } };
}

/** Requests between nodes. A call may take long, so each side gives up on the other only after a lease of silence. */
export class Calls<Request> {
  readonly #nats: Nats;
  readonly #term: Term;
  readonly #serve: Serve<Request>;
  readonly #asked = new Map<string, (message: Msg) => void>();
  readonly #serving = new Map<string, AbortController>();

  constructor(nats: Nats, term: Term, serve: Serve<Request>) {
    this.#nats = nats;
    this.#term = term;
    this.#serve = serve;
    const { link } = nats;
    const stops = [
      link.subscribe(link.subject(`node.${term.id}`), (message) => void this.#answer(message)),
      link.subscribe(link.subject(`reply.${term.id}.*`), (message) => this.#asked.get(message.subject)?.(message)),
    ];
    term.signal.addEventListener("abort", () => {
      for (const stop of stops) stop();
    });
  }

  async ask(node: string, request: Request, context: CallContext): Promise<unknown> {
    if (node === this.#term.id) return await this.#serve(request, context);
    const { link, lease, parcels } = this.#nats;
    const target = link.subject(`node.${node}`);
    const inbox = link.subject(`reply.${this.#term.id}.${crypto.randomUUID()}`);
    const parcel = await parcels.pack(JSON.stringify(request));
    context.signal.throwIfAborted();
    if (!link.online) throw NOT_HERE;

    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const silence = setTimeout(() => reject(WENT_SILENT), lease.ms);
    const cancel = (): void => {
      link.publish(target, "", inbox);
      reject(context.signal.reason);
    };
    const receive = async (message: Msg): Promise<void> => {
      if (message.headers?.code === 503) throw NOT_HERE;
      silence.refresh();
      const { item, end } = await this.#open<Frame>(message);
      if (end?.notHere) throw NOT_HERE;
      if (end?.error) throw new ErrandError(end.error.kind, end.error.message, end.error);
      if (end) return resolve(end.value);
      if (item !== undefined) await context.emit?.(item);
      if (message.reply) link.publish(message.reply);
    };
    this.#asked.set(inbox, (message) => void receive(message).catch(reject));
    context.signal.addEventListener("abort", cancel);
    link.publish(target, parcel, inbox);
    return await promise.finally(() => {
      clearTimeout(silence);
      this.#asked.delete(inbox);
      context.signal.removeEventListener("abort", cancel);
    });
  }

  async #answer(message: Msg): Promise<void> {
    const { link, lease, parcels } = this.#nats;
    const { reply: inbox = "", data } = message;
    const canceled = new ErrandError("canceled", "The call was canceled.");
    if (data.length === 0) return this.#serving.get(inbox)?.abort(canceled);

    const call = new AbortController();
    this.#serving.set(inbox, call);
    const silence = setTimeout(() => call.abort(canceled), lease.ms);
    const send = async (frame: Frame): Promise<void> => {
      const heard = await link.request(inbox, await parcels.pack(JSON.stringify(frame)), lease.ms);
      if (heard !== undefined && this.#serving.has(inbox)) silence.refresh();
    };
    const beat = setInterval(() => void send({}), lease.tickMs);
    const finish = async (end: Frame["end"]): Promise<void> =>
      link.publish(inbox, await parcels.pack(JSON.stringify({ end })));
    try {
      const request = await this.#open<Request>(message);
      await finish({ value: await this.#serve(request, { signal: call.signal, emit: (item) => send({ item }) }) });
    } catch (thrown) {
      const { kind, message, field, retryAfterSecs } = toErrandError(thrown);
      await finish({ notHere: thrown === NOT_HERE, error: { kind, message, field, retryAfterSecs } }).catch(() => {});
    } finally {
      clearTimeout(silence);
      clearInterval(beat);
      this.#serving.delete(inbox);
    }
  }

  async #open<T>(message: Msg): Promise<T> {
    const { parcels } = this.#nats;
    const parcel = message.string();
    const text = await parcels.unpack(parcel);
    parcels.discard(parcel).catch(() => {});
    return JSON.parse(text);
  }
}
