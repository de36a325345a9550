import { ErrandError } from "../../core/error.ts";
import type { TaskEvent } from "../../core/event.ts";
import { searchTokens } from "../../core/search.ts";
import { isFinished, type Task } from "../../core/task.ts";
import { failForLackOfRoom, SMALL_WRITE_BYTES } from "../../store/no-room.ts";
import { fileBytes } from "../../store/task-table.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey } from "../nats/kv.ts";
import { taskKey } from "../nats/layout.ts";
import type { Term } from "../nats/lease.ts";
import { JETSTREAM_FULL } from "../nats/reserve.ts";
import type { IndexRow } from "./index-rows.ts";
import { announce } from "./notifications.ts";
import { overflowKey, readTask, type SegmentBody, segmentText } from "./segments.ts";

/** Reading one more segment costs about as much as reading this many more bytes. */
const SEGMENT_COST = 4096;
const SEGMENTS_BETWEEN_SNAPSHOTS = 8;

const FENCED = new ErrandError("unavailable", "Another node has written to this task, so this one may not.");

/** One node's right to add to one task's journal. It ends for good with the term, or at another node's write. */
export class JournalWriter {
  onFailure?: () => void;
  #next?: TaskEvent[];
  #written: Promise<void> = Promise.resolve();
  #snapshotBytes = 0;
  #sinceSnapshot = 0;
  #bytesWhileFull = 0;

  constructor(
    private readonly nats: Nats,
    private readonly task: Task,
    private readonly term: Term,
    private last = { seq: 0, bytes: 0 },
    private rowSeq = 0,
  ) {}

  /** What is there already is its own first try, or the work of a node that has taken the task up since. */
  create(): Promise<void> {
    this.#written = this.#write([]).catch((error) => (error === FENCED ? undefined : Promise.reject(error)));
    return this.#written;
  }

  /** Events that come while a segment is on its way share the next one. */
  append(event: TaskEvent): Promise<void> {
    if (!this.#next) {
      const events: TaskEvent[] = [];
      this.#written = this.#written.then(async () => {
        await new Promise(setImmediate);
        this.#next = undefined;
        await this.#write(events).catch(async (error) => {
          if (error === JETSTREAM_FULL) await this.#fail(events);
          throw error;
        });
      });
      this.#written.catch((err) => {
        if (!(err instanceof ErrandError)) this.nats.log.error({ err, task: this.task.id }, "A journal write failed");
        this.onFailure?.();
      });
      this.#next = events;
    }
    this.#next.push(event);
    return this.#written;
  }

  /** The index and the journal are two writes, so a node that died may have left them apart. */
  async writeRow(row = this.#row(this.last.bytes)): Promise<void> {
    const { index } = this.nats.kv;
    const key = taskKey(this.task);
    for (;;) {
      const seq = await index.compareAndSet(key, JSON.stringify(row), this.rowSeq, this.#signal());
      this.rowSeq = seq ?? (await index.last(key, this.term.signal))?.seq ?? 0;
      // Any other row is as new as a first one. Past that, this node holds the task, and the other is a late write.
      if (seq || row.seq === 0) return;
    }
  }

  /** Fails the task as it is stored, in place of these events. */
  async #fail(dropped: TaskEvent[]): Promise<void> {
    const stored = await readTask(this.nats, this.task.id, this.#signal());
    if (!stored) return;
    const events = failForLackOfRoom(stored.task, dropped, JETSTREAM_FULL.message);
    const writer = new JournalWriter(this.nats, stored.task, this.term, this.last, this.rowSeq);
    writer.#bytesWhileFull = Number.NEGATIVE_INFINITY;
    await writer.#write(events);
  }

  /** Everything that it reads of the task, it reads before it first waits. */
  async #write(events: TaskEvent[]): Promise<void> {
    const { kv, payloads, reserve } = this.nats;
    const task = this.task;
    const changesState = events.length === 0 || events.some(({ type }) => type === "status" || type === "rows");
    const text = this.#body(events, changesState);
    const bytes = this.last.bytes + Buffer.byteLength(text);
    if (reserve.isFull) this.#bytesWhileFull += text.length;
    if (reserve.isFull && this.#bytesWhileFull > SMALL_WRITE_BYTES) throw JETSTREAM_FULL;
    const after = task.seq - events.length;
    const header = { previous: this.last.seq, after, finished: isFinished(task.state), bytes, writer: this.term.id };
    const row = changesState && this.#row(bytes);

    const payload = await payloads.pack(text, { key: overflowKey(task.id), taskId: task.id }, this.#signal());
    const [seq] = await Promise.all([
      kv.journal.compareAndSet(hashKey(task.id), segmentText(header, payload), this.last.seq, this.#signal()),
      row && this.writeRow(row),
    ]);
    if (!seq) throw FENCED;
    this.last = { seq, bytes };
    announce(this.nats.conn, task, events, changesState);
  }

  /** Snapshots between changes of state keep reads short, and never cost more than the segments that they stand for. */
  #body(events: TaskEvent[], changesState: boolean): string {
    const due =
      changesState || this.#sinceSnapshot >= Math.max(this.#snapshotBytes, SEGMENTS_BETWEEN_SNAPSHOTS * SEGMENT_COST);
    const text = JSON.stringify({ events, task: due ? this.task : undefined } satisfies SegmentBody);
    this.#sinceSnapshot = due ? 0 : this.#sinceSnapshot + text.length + SEGMENT_COST;
    if (due) this.#snapshotBytes = text.length;
    return text;
  }

  #row(bytes: number): IndexRow {
    const { id, owner, state, updatedAt, seq, request } = this.task;
    return {
      id,
      owner,
      state,
      updatedAt,
      seq,
      bytes: bytes + fileBytes(this.task),
      tokens: searchTokens(this.task),
      requestKey: request?.key,
    };
  }

  #signal(): AbortSignal {
    this.nats.lease.current();
    return this.term.signal;
  }
}
