import type { TaskEvent } from "../../core/event.ts";
import { type Caller, isFinished, type Task } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import type { Link } from "../nats/link.ts";
import { token } from "../nats/shelf.ts";
import { bodyOf, newestFirst, type Page } from "./pages.ts";

const MAX_NEWS_CHARS = 16_384;
const MAX_UNREAD = 64;

/** Says that a page was stored. News can be lost, so it only ever saves a reader a wait or a read. */
interface News {
  id: string;
  /** Left out when they are large. */
  events?: TaskEvent[];
}

export function announce(link: Link, { id, owner }: Task, events: TaskEvent[], changesState: boolean): void {
  const whole = JSON.stringify({ id, events } satisfies News);
  const subject = link.subject(`news.${token(id)}.${changesState ? token(owner) : "_"}`);
  link.publish(subject, whole.length <= MAX_NEWS_CHARS ? whole : JSON.stringify({ id }));
}

export function watchOwner(link: Link, owner: Caller, changed: (id: string) => void): () => void {
  return link.subscribe(link.subject(`news.*.${token(owner)}`), (message) => changed(message.json<News>().id));
}

/** Ends with whether more may come. */
async function* storedEvents(
  nats: Nats,
  id: string,
  afterSeq: number,
  signal: AbortSignal,
): AsyncGenerator<TaskEvent, boolean> {
  const pages: Page[] = [];
  for await (const page of newestFirst(nats, id, signal)) {
    pages.push(page);
    if (page.after <= afterSeq) break;
  }
  const open = pages[0]?.finished === false;
  for (let page = pages.pop(); page; page = pages.pop()) {
    yield* (await bodyOf(nats, page, signal)).events.filter(({ seq }) => seq > afterSeq);
  }
  return open;
}

export async function* followTask(
  nats: Nats,
  id: string,
  afterSeq: number,
  signal: AbortSignal,
): AsyncIterable<TaskEvent> {
  const { link, lease } = nats;
  const unread: (TaskEvent[] | undefined)[] = [undefined];
  let wake = (): void => {};
  const note = (events?: TaskEvent[]): void => {
    if (unread.length < MAX_UNREAD) unread.push(events);
    else unread.splice(0, MAX_UNREAD, undefined);
    wake();
  };
  const lookAgain = (): void => note();
  const unsubscribe = link.subscribe(link.subject(`news.${token(id)}.*`), (message) =>
    note(message.json<News>().events),
  );
  const timer = setInterval(lookAgain, lease.ms / 4).unref();
  signal.addEventListener("abort", lookAgain);
  try {
    for (let seq = afterSeq; !signal.aborted; ) {
      if (unread.length === 0) await new Promise<void>((resolve) => (wake = resolve));
      const told = unread.shift();
      const followsOn = told && (told[0]?.seq ?? 0) <= seq + 1;
      const events = followsOn ? told.values() : storedEvents(nats, id, seq, signal);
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
    if (!signal.aborted && !link.closed.aborted) throw error;
  } finally {
    unsubscribe();
    clearInterval(timer);
    signal.removeEventListener("abort", lookAgain);
  }
}
