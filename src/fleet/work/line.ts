import type { Msg } from "@nats-io/transport-node";
import type { Caller } from "../../core/task.ts";
import { backoffMs } from "../../core/time.ts";
import { queueFull } from "../../tasks/scheduler.ts";
import { LANES } from "../nats/layout.ts";
import { REQUEST_MS } from "../nats/link.ts";
import { token } from "../nats/shelf.ts";
import type { Site, Turn } from "./site.ts";

const FIRST_LOOK_MS = 10;

function ownerKey(owner: Caller): string {
  return `${LANES[Bun.hash.crc32(owner) % LANES.length]}.${token(owner)}`;
}

/** The fleet's work queue: turns whose context no node holds, waiting for a node with a free slot. */
export class Line {
  readonly #site: Site;
  readonly #take: (turn: Turn) => Promise<unknown>;
  #lane = Math.floor(Math.random() * LANES.length);
  /** Slots promised to turns that have not reached the worker yet. */
  #promised = 0;
  /** Turns may be waiting, so a new one must not slip past them. */
  #behind = false;
  #pulling = false;
  #lookAgain = false;
  #misses = 0;
  #stopListening?: () => void;

  constructor(site: Site, take: (turn: Turn) => Promise<unknown>) {
    this.#site = site;
    this.#take = take;
  }

  get hasRoom(): boolean {
    return !this.#behind && this.#hasSlot;
  }

  /** Keeps a slot free while the work brings a turn to the worker. */
  async withSlot<T>(work: () => Promise<T>): Promise<T> {
    this.#promised += 1;
    try {
      return await work();
    } finally {
      this.#promised -= 1;
      this.noteSpare();
    }
  }

  noteSpare(): void {
    if (!this.#stopListening && this.#hasSlot) this.serve();
  }

  async requireRoom(owner: Caller): Promise<void> {
    const { settings, shelves } = this.#site.nats;
    const { messages } = await shelves.queue.state();
    if (messages >= settings.maxQueued) throw queueFull(settings, "maxQueued");
    if (messages < settings.maxQueuedPerCaller) return;
    const { subjects = {} } = await shelves.queue.state(`${ownerKey(owner)}.>`);
    if (Object.keys(subjects).length >= settings.maxQueuedPerCaller) throw queueFull(settings, "maxQueuedPerCaller");
  }

  async add({ id, owner, contextId }: Turn): Promise<void> {
    const { nats, term } = this.#site;
    // Each has a key of its own, so that any of them can be removed first.
    const key = `${ownerKey(owner)}.${token(id)}.${token(crypto.randomUUID())}`;
    await nats.shelves.queue.swap(key, JSON.stringify({ id, owner, contextId }), 0, term.signal);
    nats.link.publish(this.#freeNodes);
  }

  /** For a turn that reached a node some other way. */
  async remove({ id, owner }: Turn): Promise<void> {
    const { nats, term } = this.#site;
    for await (const { seq } of nats.shelves.queue.walk(`${ownerKey(owner)}.${token(id)}.*`, 0, term.signal)) {
      await nats.shelves.queue.remove(seq, term.signal);
    }
  }

  /** Whether a turn is in the queue as it is now. A work queue allows no consumer that only reads, so its keys tell. */
  async snapshot(): Promise<(turn: Turn) => boolean> {
    const { nats, term } = this.#site;
    const { subjects = {} } = await nats.shelves.queue.state(">", term.signal);
    const waiting = new Set(Object.keys(subjects).map((subject) => subject.split(".").at(-2)));
    return ({ id }) => waiting.has(token(id));
  }

  /** Some node with a free slot. */
  freeNode(): Promise<string | undefined> {
    return this.#site.nats.link.request(this.#freeNodes, "", REQUEST_MS / 4);
  }

  /** Takes turns until this node is full or the queue is empty. */
  serve(): void {
    this.#lookAgain = true;
    if (!this.#pulling) this.#site.background(this.#pull());
  }

  close(): void {
    this.#stopListening?.();
    this.#stopListening = undefined;
  }

  get #freeNodes(): string {
    return this.#site.nats.link.subject("free");
  }

  get #hasSlot(): boolean {
    const { worker, nats, term } = this.#site;
    const taken = worker.scheduler.running + this.#promised;
    return taken < nats.settings.concurrency && !worker.stopping && !term.signal.aborted;
  }

  async #pull(): Promise<void> {
    this.#pulling = true;
    try {
      while (this.#lookAgain && this.#hasSlot) await this.#pullOne();
      if (!this.#hasSlot) this.#stepAside();
    } finally {
      this.#pulling = false;
    }
  }

  async #pullOne(): Promise<void> {
    const { nats, term } = this.#site;
    this.#stopListening ??= nats.link.subscribe(this.#freeNodes, (message) => this.#hear(message), "free");
    this.#lookAgain = false;
    this.#behind = (await nats.shelves.queue.state(undefined, term.signal)).messages > 0;
    if (!this.#behind) this.#misses = 0;
    if (!this.#behind || !this.#hasSlot) return;
    await this.withSlot(async () => {
      const turn = await this.#next();
      this.#behind = turn !== undefined;
      this.#lookAgain ||= this.#behind;
      if (!turn) return this.#lookSoon();
      this.#misses = 0;
      await this.#take(turn);
    });
  }

  /** In a cluster, a lane may be served by a replica that has yet to hear of the newest turn. */
  #lookSoon(): void {
    const delay = backoffMs(this.#misses++, FIRST_LOOK_MS);
    if (delay < this.#site.nats.lease.tickMs) setTimeout(() => this.serve(), delay).unref();
  }

  #hear({ reply }: Msg): void {
    if (!this.#hasSlot) this.#stepAside(reply);
    else if (reply) this.#site.nats.link.publish(reply, this.#site.term.id);
    else this.serve();
  }

  /** A full node stops listening, and passes on what it heard. It looks at the queue when it next has a slot. */
  #stepAside(reply?: string): void {
    const wasListening = this.#stopListening !== undefined;
    this.close();
    this.#behind = true;
    if (wasListening) this.#site.nats.link.publish(this.#freeNodes, "", reply);
  }

  /** It is acknowledged at once: if this node then dies, the turn is found again among the unfinished ones. */
  async #next(): Promise<Turn | undefined> {
    const { nats, term } = this.#site;
    for (const _ of LANES) {
      this.#lane = (this.#lane + 1) % LANES.length;
      // The client's own pull always waits a second or more for a message.
      const subject = `$JS.API.CONSUMER.MSG.NEXT.${nats.shelves.queue.stream}.${LANES[this.#lane]}`;
      const options = { noMux: true, timeout: REQUEST_MS };
      const message = await nats.link.retry(
        ({ nc }) => nc.request(subject, '{"batch":1,"no_wait":true}', options),
        term.signal,
      );
      if (!message.reply) continue;
      nats.link.publish(message.reply, "+ACK");
      return message.json<Turn>();
    }
    return undefined;
  }
}
