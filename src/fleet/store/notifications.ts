import type { TaskEvent } from "../../core/event.ts";
import { type Caller, isFinished, type Task } from "../../core/task.ts";
import type { ManagedConnection } from "../nats/connection.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey } from "../nats/kv.ts";
import { bodyOf, newestFirst, type Segment } from "./segments.ts";

const MAX_NOTIFICATION_CHARS = 16_384;
const MAX_UNREAD = 64;

/** Says that a segment was stored. A notification can be lost, so it only ever saves a reader a wait or a read. */
interface Notification {
  id: string;
  /** Left out when they are large. */
  events?: TaskEvent[];
}

export function announce(
  conn: ManagedConnection,
  { id, owner }: Task,
  events: TaskEvent[],
  changesState: boolean,
): void {
  const whole = JSON.stringify({ id, events } satisfies Notification);
  const subject = conn.subject(`news.${hashKey(id)}.${changesState ? hashKey(owner) : "_"}`);
  conn.publish(subject, whole.length <= MAX_NOTIFICATION_CHARS ? whole : JSON.stringify({ id }));
}

export function watchOwner(conn: ManagedConnection, owner: Caller, changed: (id: string) => void): () => void {
  return conn.subscribe(conn.subject(`news.*.${hashKey(owner)}`), (message) =>
    changed(message.json<Notification>().id),
  );
}

/** Ends with whether more may come. */
async function* storedEvents(
  nats: Nats,
  id: string,
  afterSeq: number,
  signal: AbortSignal,
): AsyncGenerator<TaskEvent, boolean> {
  const segments: Segment[] = [];
  for await (const segment of newestFirst(nats, id, signal)) {
    segments.push(segment);
    if (segment.after <= afterSeq) break;
  }
  const open = segments[0]?.finished === false;
  for (let segment = segments.pop(); segment; segment = segments.pop()) {
    yield* (await bodyOf(nats, segment, signal)).events.filter(({ seq }) => seq > afterSeq);
  }
  return open;
}

export async function* followTask(
  nats: Nats,
  id: string,
  afterSeq: number,
  signal: AbortSignal,
): AsyncIterable<TaskEvent> {
  const { conn, lease } = nats;
  const unread: (TaskEvent[] | undefined)[] = [undefined];
  let dispatch = (): void => {};
  const enqueue = (events?: TaskEvent[]): void => {
    if (unread.length < MAX_UNREAD) unread.push(events);
    else unread.splice(0, MAX_UNREAD, undefined);
    dispatch();
  };
  const lookAgain = (): void => enqueue();
  const unsubscribe = conn.subscribe(conn.subject(`news.${hashKey(id)}.*`), (message) =>
    enqueue(message.json<Notification>().events),
  );
  using _timer = setInterval(lookAgain, lease.ms / 4).unref();
  signal.addEventListener("abort", lookAgain);
  try {
    for (let seq = afterSeq; !signal.aborted; ) {
      if (unread.length === 0) await new Promise<void>((resolve) => (dispatch = resolve));
      const notified = unread.shift();
      const followsOn = notified && (notified[0]?.seq ?? 0) <= seq + 1;
      const events = followsOn ? notified.values() : storedEvents(nats, id, seq, signal);
      for (let next = await events.next(); ; next = await events.next()) {
        if (next.done && next.value === false) return;
        if (next.done) break;
        const event = next.value;
        if (event.seq > seq) yield event;
        seq = Math.max(seq, event.seq);
        if (event.type === "status" && isFinished(event.state)) return;
      }
    }
  } catch (error) {
    if (!signal.aborted && !conn.closed.aborted) throw error;
  } finally {
    unsubscribe();
    signal.removeEventListener("abort", lookAgain);
  }
}
