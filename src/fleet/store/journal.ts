import type { TaskEvent } from "../../core/event.ts";
import type { Journal, Retention, TaskPage, TaskQuery } from "../../core/store.ts";
import type { Caller, ContextRef, Task } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import { requestRecord, taskKey } from "../nats/layout.ts";
import type { Term } from "../nats/lease.ts";
import type { IndexRow } from "./index-rows.ts";
import { Listing } from "./listing.ts";
import { announce, followTask, watchOwner } from "./notifications.ts";
import { expireTasks, removeOutOfTurn } from "./retention.ts";
import { readTask } from "./segments.ts";
import { JournalWriter } from "./writer.ts";

export class NatsJournal implements Journal {
  readonly #listing: Listing;
  /** By the object and not its id, so that a run that was cut off can never write as the run that replaced it. */
  readonly #writers = new WeakMap<Task, JournalWriter>();

  constructor(private readonly nats: Nats) {
    this.#listing = new Listing(nats);
  }

  async create(task: Task): Promise<void> {
    const term = this.nats.lease.require();
    const writer = new JournalWriter(this.nats, task, term);
    this.#writers.set(task, writer);
    // First, since a key without its task does no harm, and a task without its key could be run twice.
    if (task.request) await this.nats.kv.records.put(requestRecord(task.request.key), task.id, term.signal);
    await writer.create();
  }

  /** Reads a task in order to go on writing it. Whichever of two such copies is written first shuts the other out. */
  async take(ref: ContextRef & { id: string }, term: Term): Promise<Task | undefined> {
    const [found, row] = await Promise.all([
      readTask(this.nats, ref.id, term.signal),
      this.nats.kv.index.last(taskKey(ref), term.signal),
    ]);
    if (!found) return undefined;
    const { task, last } = found;
    const writer = new JournalWriter(this.nats, task, term, last, row?.seq);
    this.#writers.set(task, writer);
    if (row?.json<IndexRow>().state !== task.state) await writer.writeRow();
    return task;
  }

  /** Calls back if an event of this copy cannot be stored, after which none can. */
  onWriteFailure(task: Task, failed: () => void): void {
    this.#writerOf(task).onFailure = failed;
  }

  append(task: Task, event: TaskEvent): Promise<void> {
    return this.#writerOf(task).append(event);
  }

  async get(id: string): Promise<Task | undefined> {
    return (await readTask(this.nats, id))?.task;
  }

  async getByRequestKey(key: string): Promise<Task | undefined> {
    const entry = await this.nats.kv.records.last(requestRecord(key));
    return entry && (await this.get(entry.text));
  }

  list(owner: Caller, query: TaskQuery): Promise<TaskPage> {
    return this.#listing.list(owner, query);
  }

  follow(id: string, afterSeq: number, signal: AbortSignal): AsyncIterable<TaskEvent> {
    return followTask(this.nats, id, afterSeq, signal);
  }

  watch(owner: Caller, changed: (id: string) => void): () => void {
    return watchOwner(this.nats.conn, owner, changed);
  }

  async remove(task: Task): Promise<void> {
    const entry = await this.nats.kv.index.last(taskKey(task));
    if (entry) await removeOutOfTurn(this.nats, [entry]);
    announce(this.nats.conn, task, [], true);
  }

  expire(retention: Retention): Promise<Pick<Task, "id" | "owner">[]> {
    return expireTasks(this.nats, retention);
  }

  #writerOf(task: Task): JournalWriter {
    const writer = this.#writers.get(task);
    if (writer) return writer;
    throw new Error(`This copy of task ${task.id} was neither created nor taken here`);
  }
}
