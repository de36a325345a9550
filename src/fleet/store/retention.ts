import type { Retention } from "../../core/store.ts";
import { isFinished } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import { type Entry, hashKey } from "../nats/kv.ts";
import { requestRecord } from "../nats/layout.ts";
import type { ObjectRecord } from "../nats/objects.ts";
import { type IndexRow, RETENTION_KEY, type RetentionState, readRetentionState } from "./index-rows.ts";
import { readTask, removeSegments } from "./segments.ts";

const CONCURRENCY = 16;
const MAX_PER_SWEEP = 20_000;

async function countNewRows({ kv }: Nats, progress: RetentionState): Promise<void> {
  for await (const entry of kv.index.scan(">", progress.counted)) {
    const { state, bytes } = entry.json<IndexRow>();
    if (isFinished(state)) progress.bytes += bytes;
    progress.counted = entry.seq;
  }
}

async function chooseRows(
  { kv, lease }: Nats,
  progress: RetentionState,
  { maxAgeMs, maxBytes }: Retention,
): Promise<Entry[]> {
  const chosen: Entry[] = [];
  for await (const entry of kv.index.scan(">")) {
    if (entry.seq > progress.counted) break;
    const { state, updatedAt, bytes } = entry.json<IndexRow>();
    const age = Date.now() - updatedAt;
    const leftByLastSweep = entry.seq <= progress.expired;
    const fits = isFinished(state) && age < maxAgeMs && progress.bytes <= maxBytes;
    if (chosen.length >= MAX_PER_SWEEP || (fits && !leftByLastSweep)) return chosen;
    // An unfinished task with no turn was only half stored, and its caller was refused.
    const expired = isFinished(state) || (age > maxAgeMs + lease.ms && !(await kv.turns.last(entry.key)));
    if (!expired) continue;
    chosen.push(entry);
    if (leftByLastSweep) continue;
    progress.expired = entry.seq;
    if (isFinished(state)) progress.bytes -= bytes;
  }
  // Nothing that was counted is left, which also mends any drift.
  progress.bytes = 0;
  return chosen;
}

/** Removes what nodes left when they died: files of direct calls, and large messages that never arrived. */
async function removeOrphans(
  { kv, objects, settings }: Nats,
  progress: RetentionState,
  { maxAgeMs }: Retention,
): Promise<void> {
  const cutoff = Date.now() - maxAgeMs - settings.a2aContextIdleSecs * 1000;
  for await (const entry of kv.notes.scan("*", progress.swept)) {
    const { at, lasting, taskId } = entry.json<ObjectRecord>();
    if (at > cutoff) return;
    if (!lasting && !(taskId && (await kv.journal.last(hashKey(taskId))))) await objects.removeRecorded(entry);
    progress.swept = entry.seq;
  }
}

async function removeTask(nats: Nats, entry: Entry): Promise<IndexRow[]> {
  const row = entry.json<IndexRow>();
  // A row can be ahead of its journal, if their writer died between the two.
  const ahead = (await nats.kv.turns.last(entry.key)) && (await readTask(nats, row.id));
  if (ahead && !isFinished(ahead.task.state)) return [];
  await removeSegments(nats, row.id);
  const request = row.requestKey && (await nats.kv.records.last(requestRecord(row.requestKey)));
  if (request && request.text === row.id) await nats.kv.records.remove(request.seq);
  await nats.kv.index.remove(entry.seq);
  return [row];
}

/** The progress is written first, so that a sweep that breaks off is finished by the next, and counted once. */
export async function expireTasks(nats: Nats, retention: Retention): Promise<IndexRow[]> {
  const { progress, seq } = await readRetentionState(nats.kv);
  const before = JSON.stringify(progress);
  await countNewRows(nats, progress);
  const chosen = await chooseRows(nats, progress, retention);
  await removeOrphans(nats, progress, retention);
  const after = JSON.stringify(progress);
  if (after !== before && !(await nats.kv.records.compareAndSet(RETENTION_KEY, after, seq))) return [];
  const removed: IndexRow[] = [];
  for (let start = 0; start < chosen.length; start += CONCURRENCY) {
    const some = chosen.slice(start, start + CONCURRENCY).map((entry) => removeTask(nats, entry));
    removed.push(...(await Promise.all(some)).flat());
  }
  return removed;
}
