import { applyEvent, type TaskEvent } from "../../core/event.ts";
import type { Task } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey, type KvEntry } from "../nats/kv.ts";

/** The first line of a segment. A task's journal is a chain of segments, each written only if the last is still the last. */
export interface SegmentHeader {
  /** Where the segment before is; 0 on the first. */
  previous: number;
  /** The number of the last event before this segment. */
  after: number;
  finished: boolean;
  /** Of all the task's segments so far. */
  bytes: number;
  /** Tells one node's segment from another's with the same events. */
  writer: string;
}

export interface SegmentBody {
  events: TaskEvent[];
  /** The task with those events applied. A segment has it at each change of state, and now and then between. */
  task?: Task;
}

export interface Segment extends SegmentHeader {
  seq: number;
  payload: string;
}

/** The group of a task's segments that were too large for a message. */
export const overflowKey = (id: string): string => hashKey("journal", "pages", id);

export function segmentText(header: SegmentHeader, payload: string): string {
  return `${JSON.stringify(header)}\n${payload}`;
}

function segmentOf({ seq, text }: KvEntry): Segment {
  const end = text.indexOf("\n");
  return { ...JSON.parse(text.slice(0, end)), seq, payload: text.slice(end + 1) };
}

export async function* newestFirst({ kv }: Nats, id: string, signal?: AbortSignal): AsyncIterable<Segment> {
  for (let entry = await kv.journal.last(hashKey(id), signal); entry; ) {
    const segment = segmentOf(entry);
    yield segment;
    entry = segment.previous ? await kv.journal.at(segment.previous, signal) : undefined;
  }
}

export async function bodyOf({ payloads }: Nats, segment: Segment, signal?: AbortSignal): Promise<SegmentBody> {
  return JSON.parse(await payloads.unpack(segment.payload, signal));
}

export async function readTask(
  nats: Nats,
  id: string,
  signal?: AbortSignal,
): Promise<{ task: Task; last: Segment } | undefined> {
  const later: TaskEvent[][] = [];
  let last: Segment | undefined;
  for await (const segment of newestFirst(nats, id, signal)) {
    last ??= segment;
    const { task, events } = await bodyOf(nats, segment, signal);
    if (task) {
      for (const event of later.reverse().flat()) applyEvent(task, event);
      return { task, last };
    }
    later.push(events);
  }
  return undefined;
}

export async function removeSegments(nats: Nats, id: string): Promise<void> {
  const segments = await Array.fromAsync(newestFirst(nats, id), ({ seq }) => seq);
  for (const seq of segments.reverse()) await nats.kv.journal.remove(seq);
  await nats.objects.removeGroup(overflowKey(id));
}
