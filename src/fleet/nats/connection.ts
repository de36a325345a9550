import { type JetStreamManager, jetstreamManager } from "@nats-io/jetstream";
import { type ConnectionOptions, connect, type Msg, type NatsConnection } from "@nats-io/transport-node";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError, messageOf } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import { backoffMs, sleep } from "../../core/time.ts";
import type { Settings } from "../../settings.ts";
import { connectionOptions } from "./options.ts";

export const REQUEST_MS = 2000;
/** How long a caller is kept waiting: through the election of a new leader, or through a change of server. */
export const RETRY_TIMEOUT_MS = 10_000;
const OFFLINE_TIMEOUT_MS = 1000;
/** An upload that does not fit fills JetStream for a moment, until it is removed again. */
const TRIES_BEFORE_RESERVE = 5;

export const UNREACHABLE = "NATS cannot be reached";

export function unavailable(reason: string): ErrandError {
  return new ErrandError("unavailable", `${reason}. Try again shortly.`, { retryAfterSecs: 5 });
}

/** JetStream is at the limit of its server, of the account or of a stream. */
export function isNoRoom(error: unknown): boolean {
  return /insufficient (storage )?resources|resource limits exceeded|maximum bytes exceeded/.test(messageOf(error));
}

export interface Client {
  nc: NatsConnection;
  jsm: JetStreamManager;
}

/** The connection to NATS, which may be missing at any time, even at first. */
export class ManagedConnection {
  readonly name: string;
  readonly #options: ConnectionOptions;
  readonly #log: Logger;
  readonly #makeRoom: () => Promise<void>;
  readonly #closing = new AbortController();
  readonly #connected = Promise.withResolvers<Client>();
  #client?: Client;
  #online = false;

  /** `makeRoom` is called when JetStream keeps refusing a write for lack of room. */
  constructor(settings: Settings, log: Logger, makeRoom = async (): Promise<void> => {}) {
    this.#makeRoom = makeRoom;
    this.name = settings.fleetName;
    this.#options = connectionOptions(settings);
    this.#log = log;
  }

  get online(): boolean {
    return this.#online;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  get maxPayload(): number {
    return this.#client?.nc.info?.max_payload ?? 2 ** 20;
  }

  /** Once this has succeeded, the client reconnects by itself. */
  async connect(): Promise<Client> {
    if (this.#client) return this.#client;
    const nc = await connect(this.#options);
    if (this.closed.aborted) await nc.close();
    this.#client = { nc, jsm: await jetstreamManager(nc, { timeout: REQUEST_MS, checkAPI: false }) };
    this.#online = true;
    this.#connected.resolve(this.#client);
    void this.#watch(nc);
    return this.#client;
  }

  /** Repeats work that is safe to repeat: until the signal aborts, or with none for as long as a caller should wait. */
  async retry<T>(work: (client: Client) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const started = performance.now();
    for (let tries = 0, reason = UNREACHABLE; ; tries++) {
      signal?.throwIfAborted();
      this.closed.throwIfAborted();
      try {
        if (this.#client && this.#online) return await untilAborted(work(this.#client), signal ?? this.closed);
      } catch (error) {
        if (error instanceof ErrandError) throw error;
        reason = `NATS request failed (${messageOf(error)})`;
        this.#log.debug(reason);
        if (isNoRoom(error) && tries >= TRIES_BEFORE_RESERVE) await this.#makeRoom();
      }
      const timeout = this.#online ? RETRY_TIMEOUT_MS : OFFLINE_TIMEOUT_MS;
      if (!signal && performance.now() - started > timeout) throw unavailable(this.#online ? reason : UNREACHABLE);
      await sleep(backoffMs(tries, 20, 250));
    }
  }

  subject(rest: string): string {
    return `${this.name}.${rest}`;
  }

  /** At most once. Nothing that must happen rests on it alone. */
  publish(subject: string, text = "", reply?: string): void {
    if (this.#online) this.#client?.nc.publish(subject, text, { reply });
  }

  /** One try. Undefined if nobody answers. */
  async request(subject: string, text: string, timeout = REQUEST_MS): Promise<string | undefined> {
    return (await this.#client?.nc.request(subject, text, { timeout }).catch(() => undefined))?.string();
  }

  /** Gives a way to stop. Of the subscribers that name one queue, one gets each message. */
  subscribe(subject: string, receive: (message: Msg) => void, queue?: string): () => void {
    const start = ({ nc }: Client): (() => void) => {
      if (nc.isClosed()) return () => {};
      const subscription = nc.subscribe(subject, {
        queue,
        callback: (error, message) => void (error || receive(message)),
      });
      return () => subscription.unsubscribe();
    };
    if (this.#client) return start(this.#client);
    const started = this.#connected.promise.then(start);
    return () => void started.then((stop) => stop());
  }

  async close(): Promise<void> {
    this.#closing.abort(unavailable("The server is shutting down"));
    this.#online = false;
    await this.#client?.nc.close();
  }

  async #watch(nc: NatsConnection): Promise<void> {
    for await (const status of nc.status()) {
      if (status.type === "error") this.#log.warn({ reason: status.error.message }, "NATS reported an error");
      if (status.type !== "disconnect" && status.type !== "reconnect") continue;
      this.#online = status.type === "reconnect";
      if (this.#online) this.#log.info({ server: status.server }, "Connected to NATS again");
      else this.#log.warn({ server: status.server }, "The connection to NATS was lost");
    }
  }
}
