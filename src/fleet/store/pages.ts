import { applyEvent, type TaskEvent } from "../../core/event.ts";
import type { Task } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import { type Entry, token } from "../nats/shelf.ts";

/** The first line of a page. A task's journal is a chain of pages, each written only if the last is still the last. */
export interface Heading {
  /** Where the page before is; 0 on the first. */
  previous: number;
  /** The number of the last event before this page. */
  after: number;
  finished: boolean;
  /** Of all the task's pages so far. */
  bytes: number;
  /** Tells one node's page from another's with the same events. */
  writer: string;
}

export interface Body {
  events: TaskEvent[];
  /** The task with those events applied. A page has it at each change of state, and now and then between. */
  task?: Task;
}

export interface Page extends Heading {
  seq: number;
  parcel: string;
}

/** The group of a task's pages that were too large for a message. */
export const overflowKey = (id: string): string => token("journal", "pages", id);

export function pageText(heading: Heading, parcel: string): string {
  return `${JSON.stringify(heading)}\n${parcel}`;
}

function pageOf({ seq, text }: Entry): Page {
  const end = text.indexOf("\n");
  return { ...JSON.parse(text.slice(0, end)), seq, parcel: text.slice(end + 1) };
}

export async function* newestFirst({ shelves }: Nats, id: string, signal?: AbortSignal): AsyncIterable<Page> {
  for (let entry = await shelves.journal.last(token(id), signal); entry; ) {
    const page = pageOf(entry);
    yield page;
    entry = page.previous ? await shelves.journal.at(page.previous, signal) : undefined;
  }
}

export async function bodyOf({ parcels }: Nats, page: Page, signal?: AbortSignal): Promise<Body> {
  return JSON.parse(await parcels.unpack(page.parcel, signal));
}

export async function readTask(
  nats: Nats,
  id: string,
  signal?: AbortSignal,
): Promise<{ task: Task; last: Page } | undefined> {
  const later: TaskEvent[][] = [];
  let last: Page | undefined;
  for await (const page of newestFirst(nats, id, signal)) {
    last ??= page;
    const { task, events } = await bodyOf(nats, page, signal);
    if (task) {
      for (const event of later.reverse().flat()) applyEvent(task, event);
      return { task, last };
    }
    later.push(events);
  }
  return undefined;
}

export async function removePages(nats: Nats, id: string): Promise<void> {
  const pages = await Array.fromAsync(newestFirst(nats, id), ({ seq }) => seq);
  for (const seq of pages.reverse()) await nats.shelves.journal.remove(seq);
  await nats.objects.removeGroup(overflowKey(id));
}
