import type { Msg } from "@nats-io/transport-node";
import { queueFull, requireQueueBytes } from "../../core/queue.ts";
import type { Caller } from "../../core/task.ts";
import { backoffMs } from "../../core/time.ts";
import { REQUEST_MS } from "../nats/connection.ts";
import { hashKey } from "../nats/kv.ts";
import { PARTITIONS } from "../nats/layout.ts";
import type { MemberDeps, TaskRef } from "./deps.ts";

const FIRST_LOOK_MS = 10;
const BETWEEN_ROWS_MS = 500;

function ownerKey(owner: Caller): string {
  return `${PARTITIONS[Bun.hash.crc32(owner) % PARTITIONS.length]}.${hashKey(owner)}`;
}

/** A work queue's entries cannot be read without taking them, so each key ends with its turn's size. */
function bytesOf(keys: string[]): number {
  return keys.reduce((sum, key) => sum + Number(key.split("=")[1] ?? 0), 0);
}

/** The fleet's work queue: turns whose context no node holds, waiting for a node with a free slot. */
export class WorkQueue {
  #partition = Math.floor(Math.random() * PARTITIONS.length);
  /** Slots promised to turns that have not reached the worker yet. */
  #reserved = 0;
  /** Turns may be waiting, so a new one must not slip past them. */
  #behind = false;
  #pulling = false;
  #lookAgain = false;
  #misses = 0;
  #stopListening?: () => void;

  constructor(
    private readonly deps: MemberDeps,
    private readonly take: (turn: TaskRef) => Promise<unknown>,
  ) {
    const timer = setInterval(() => deps.background(this.#pullBetweenRows()), BETWEEN_ROWS_MS).unref();
    deps.term.signal.addEventListener("abort", () => clearInterval(timer));
  }

  get hasCapacity(): boolean {
    return !this.#behind && this.#hasSlot;
  }

  /** Keeps a slot free while the work brings a turn to the worker. */
  async withSlot<T>(work: () => Promise<T>): Promise<T> {
    this.#reserved += 1;
    try {
      return await work();
    } finally {
      this.#reserved -= 1;
      this.onFreeSlot();
    }
  }

  onFreeSlot(): void {
    if (!this.#stopListening && this.#hasSlot) this.serve();
  }

  async requireCapacity({ owner, bytes = 0 }: TaskRef): Promise<void> {
    const { settings, kv } = this.deps.nats;
    const { messages } = await kv.queue.state();
    if (messages >= settings.maxQueued) throw queueFull(settings, "maxQueued");
    if (messages < settings.maxQueuedPerCaller && bytes === 0) return;
    const all = Object.keys((await kv.queue.state(bytes > 0 ? ">" : `${ownerKey(owner)}.>`)).subjects ?? {});
    const own = all.filter((subject) => subject.startsWith(`${kv.queue.prefix}${ownerKey(owner)}.`));
    if (own.length >= settings.maxQueuedPerCaller) throw queueFull(settings, "maxQueuedPerCaller");
    requireQueueBytes(settings, bytes, { total: bytesOf(all), own: bytesOf(own) });
  }

  async add({ id, owner, contextId, bytes }: TaskRef): Promise<void> {
    const { nats, term } = this.deps;
    // Each has a key of its own, so that any of them can be removed first.
    const key = `${ownerKey(owner)}.${hashKey(id)}.${hashKey(crypto.randomUUID())}=${bytes ?? 0}`;
    await nats.kv.queue.compareAndSet(key, JSON.stringify({ id, owner, contextId, bytes }), 0, term.signal);
    nats.conn.publish(this.#freeNodes);
  }

  /** For a turn that reached a node some other way. */
  async remove({ id, owner }: TaskRef): Promise<void> {
    const { nats, term } = this.deps;
    await nats.kv.queue.removeAll(`${ownerKey(owner)}.${hashKey(id)}.*`, 0, term.signal);
  }

  /** Whether a turn is in the queue as it is now. A work queue allows no consumer that only reads, so its keys tell. */
  async snapshot(): Promise<(turn: TaskRef) => boolean> {
    const { nats, term } = this.deps;
    const { subjects = {} } = await nats.kv.queue.state(">", term.signal);
    const waiting = new Set(Object.keys(subjects).map((subject) => subject.split(".").at(-2)));
    return ({ id }) => waiting.has(hashKey(id));
  }

  /** Some node with a free slot. */
  freeNode(): Promise<string | undefined> {
    return this.deps.nats.conn.request(this.#freeNodes, "", REQUEST_MS / 4);
  }

  /** Takes turns until this node is full or the queue is empty. */
  serve(): void {
    this.#lookAgain = true;
    if (!this.#pulling) this.deps.background(this.#pull());
  }

  close(): void {
    this.#stopListening?.();
    this.#stopListening = undefined;
  }

  get #freeNodes(): string {
    return this.deps.nats.conn.subject("free");
  }

  get #takesWork(): boolean {
    const { worker, nats, term } = this.deps;
    // While JetStream is full, turns stay queued: running them would use up the reserve.
    return !worker.stopping && !term.signal.aborted && !nats.reserve.isFull;
  }

  get #hasSlot(): boolean {
    return this.deps.worker.running + this.#reserved < this.deps.nats.settings.concurrency && this.#takesWork;
  }

  /** A node that batches keep full takes a turn that no free node has taken, and runs it between their rows. */
  async #pullBetweenRows(): Promise<void> {
    const { worker, nats, term } = this.deps;
    if (this.#hasSlot || !this.#takesWork || worker.backlog + this.#reserved > 0 || !worker.runsRows) return;
    if ((await nats.kv.queue.state(undefined, term.signal)).messages === 0) return;
    await this.withSlot(async () => {
      const turn = await this.#next();
      if (turn) await this.take(turn);
    });
  }

  async #pull(): Promise<void> {
    this.#pulling = true;
    try {
      while (this.#lookAgain && this.#hasSlot) await this.#pullOne();
      if (!this.#hasSlot) this.#stopListeningWhenFull();
    } finally {
      this.#pulling = false;
    }
  }

  async #pullOne(): Promise<void> {
    const { nats, term } = this.deps;
    this.#stopListening ??= nats.conn.subscribe(this.#freeNodes, (message) => this.#hear(message), "free");
    this.#lookAgain = false;
    this.#behind = (await nats.kv.queue.state(undefined, term.signal)).messages > 0;
    if (!this.#behind) this.#misses = 0;
    if (!this.#behind || !this.#hasSlot) return;
    await this.withSlot(async () => {
      const turn = await this.#next();
      this.#behind = turn !== undefined;
      this.#lookAgain ||= this.#behind;
      if (!turn) return this.#lookSoon();
      this.#misses = 0;
      await this.take(turn);
    });
  }

  /** In a cluster, a partition may be served by a replica that has yet to hear of the newest turn. */
  #lookSoon(): void {
    const delay = backoffMs(this.#misses++, FIRST_LOOK_MS);
    if (delay < this.deps.nats.lease.tickMs) setTimeout(() => this.serve(), delay).unref();
  }

  #hear({ reply }: Msg): void {
    if (!this.#hasSlot) this.#stopListeningWhenFull(reply);
    else if (reply) this.deps.nats.conn.publish(reply, this.deps.term.id);
    else this.serve();
  }

  /** A full node stops listening, and passes on what it heard. It looks at the queue when it next has a slot. */
  #stopListeningWhenFull(reply?: string): void {
    const wasListening = this.#stopListening !== undefined;
    this.close();
    this.#behind = true;
    if (wasListening) this.deps.nats.conn.publish(this.#freeNodes, "", reply);
  }

  /** It is acknowledged at once: if this node then dies, the turn is found again among the unfinished ones. */
  async #next(): Promise<TaskRef | undefined> {
    const { nats, term } = this.deps;
    for (const _ of PARTITIONS) {
      this.#partition = (this.#partition + 1) % PARTITIONS.length;
      // The client's own pull always waits a second or more for a message.
      const subject = `$JS.API.CONSUMER.MSG.NEXT.${nats.kv.queue.stream}.${PARTITIONS[this.#partition]}`;
      const options = { noMux: true, timeout: REQUEST_MS };
      const message = await nats.conn.retry(
        ({ nc }) => nc.request(subject, '{"batch":1,"no_wait":true}', options),
        term.signal,
      );
      if (!message.reply) continue;
      nats.conn.publish(message.reply, "+ACK");
      return message.json<TaskRef>();
    }
    return undefined;
  }
}
