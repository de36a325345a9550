import type { Msg } from "@nats-io/transport-node";
import { ErrandError, type ErrorDetails, type ErrorKind, shownError } from "../../core/error.ts";
import { unavailable } from "../nats/connection.ts";
import type { Nats } from "../nats/index.ts";
import type { Term } from "../nats/lease.ts";

/** The node asked does not hold the context, or is not there. It has done nothing, so asking again is safe. */
export const WRONG_NODE = unavailable("The context is moving to another node");
/** It may or may not have done what it was asked. */
export const NO_RESPONSE = new ErrandError("unavailable", "The node that held this context stopped answering.");

export interface RpcContext {
  signal: AbortSignal;
  /** Hands the caller an item of a stream, and resolves when the caller is ready for the next. */
  emit?(item: unknown): Promise<void>;
}

export type Serve<Request> = (request: Request, context: RpcContext) => Promise<unknown>;

/** An empty frame says that the call is still running. */
interface RpcFrame {
  item?: unknown;
  end?: { value?: unknown; notHere?: boolean; error?: ErrorDetails & { kind: ErrorKind; message: string } };
}

/** Requests between nodes. A call may take long, so each side gives up on the other only after a lease of silence. */
export class Rpc<Request> {
  readonly #pending = new Map<string, (message: Msg) => void>();
  readonly #serving = new Map<string, AbortController>();

  constructor(
    private readonly nats: Nats,
    private readonly term: Term,
    private readonly serve: Serve<Request>,
  ) {
    const { conn } = nats;
    const stops = [
      conn.subscribe(conn.subject(`node.${term.id}`), (message) => void this.#answer(message)),
      conn.subscribe(conn.subject(`reply.${term.id}.*`), (message) => this.#pending.get(message.subject)?.(message)),
    ];
    term.signal.addEventListener("abort", () => {
      for (const stop of stops) stop();
    });
  }

  async call(node: string, request: Request, context: RpcContext): Promise<unknown> {
    if (node === this.term.id) return await this.serve(request, context);
    const { conn, lease, payloads } = this.nats;
    const target = conn.subject(`node.${node}`);
    const inbox = conn.subject(`reply.${this.term.id}.${crypto.randomUUID()}`);
    const payload = await payloads.pack(JSON.stringify(request));
    context.signal.throwIfAborted();
    if (!conn.online) throw WRONG_NODE;

    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const silence = setTimeout(() => reject(NO_RESPONSE), lease.ms);
    const cancel = (): void => {
      conn.publish(target, "", inbox);
      reject(context.signal.reason);
    };
    const receive = async (message: Msg): Promise<void> => {
      if (message.headers?.code === 503) throw WRONG_NODE;
      silence.refresh();
      const { item, end } = await this.#open<RpcFrame>(message);
      if (end?.notHere) throw WRONG_NODE;
      if (end?.error) throw new ErrandError(end.error.kind, end.error.message, end.error);
      if (end) return resolve(end.value);
      if (item !== undefined) await context.emit?.(item);
      if (message.reply) conn.publish(message.reply);
    };
    this.#pending.set(inbox, (message) => void receive(message).catch(reject));
    context.signal.addEventListener("abort", cancel);
    conn.publish(target, payload, inbox);
    return await promise.finally(() => {
      clearTimeout(silence);
      this.#pending.delete(inbox);
      context.signal.removeEventListener("abort", cancel);
    });
  }

  async #answer(message: Msg): Promise<void> {
    const { conn, lease, payloads } = this.nats;
    const { reply: inbox = "", data } = message;
    const canceled = new ErrandError("canceled", "The call was canceled.");
    if (data.length === 0) return this.#serving.get(inbox)?.abort(canceled);

    const call = new AbortController();
    this.#serving.set(inbox, call);
    using silence = setTimeout(() => call.abort(canceled), lease.ms);
    const send = async (frame: RpcFrame): Promise<void> => {
      const heard = await conn.request(inbox, await payloads.pack(JSON.stringify(frame)), lease.ms);
      if (heard !== undefined && this.#serving.has(inbox)) silence.refresh();
    };
    using _heartbeat = setInterval(() => void send({}), lease.tickMs);
    const finish = async (end: RpcFrame["end"]): Promise<void> =>
      conn.publish(inbox, await payloads.pack(JSON.stringify({ end })));
    try {
      const request = await this.#open<Request>(message);
      await finish({ value: await this.serve(request, { signal: call.signal, emit: (item) => send({ item }) }) });
    } catch (thrown) {
      const { kind, message, field, retryAfterSecs } = shownError(thrown, this.nats.log);
      await finish({ notHere: thrown === WRONG_NODE, error: { kind, message, field, retryAfterSecs } }).catch(() => {});
    } finally {
      this.#serving.delete(inbox);
    }
  }

  async #open<T>(message: Msg): Promise<T> {
    const { payloads } = this.nats;
    const payload = message.string();
    const text = await payloads.unpack(payload);
    payloads.discard(payload).catch((err) => this.nats.log.debug({ err }, "A payload is left for retention"));
    return JSON.parse(text);
  }
}
