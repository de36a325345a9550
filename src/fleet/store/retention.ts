import type { Retention } from "../../core/store.ts";
import { type Caller, isFinished } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey, type KvEntry } from "../nats/kv.ts";
import { removalsRecord, requestRecord } from "../nats/layout.ts";
import type { ObjectRecord } from "../nats/objects.ts";
import { type IndexRow, RETENTION_KEY, type RetentionState, readRetentionState } from "./index-rows.ts";
import { readTask, removeSegments } from "./segments.ts";

const CONCURRENCY = 16;
const MAX_PER_SWEEP = 20_000;
/** Finding who holds most reads the whole index, so room is made for more than the next task. */
const FILL_AFTER_EVICTION = 0.95;

async function countNewRows({ kv }: Nats, progress: RetentionState): Promise<void> {
  for await (const entry of kv.index.scan(">", progress.counted)) {
    const { state, bytes } = entry.json<IndexRow>();
    if (isFinished(state)) progress.bytes += bytes;
    progress.counted = entry.seq;
  }
}

async function chooseOld({ kv, lease }: Nats, progress: RetentionState, { maxAgeMs }: Retention): Promise<KvEntry[]> {
  const chosen: KvEntry[] = [];
  for await (const entry of kv.index.scan(">")) {
    if (entry.seq > progress.counted) break;
    const { state, updatedAt, bytes } = entry.json<IndexRow>();
    const age = Date.now() - updatedAt;
    const leftByLastSweep = entry.seq <= progress.expired;
    const fits = isFinished(state) && age < maxAgeMs;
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

async function* finishedRows({ kv }: Nats, filter: string, upTo: number): AsyncGenerator<KvEntry> {
  for await (const entry of kv.index.scan(filter)) {
    if (entry.seq > upTo) return;
    if (isFinished(entry.json<IndexRow>().state)) yield entry;
  }
}

/** Counts anew, and chooses the oldest task of whoever holds most until the rest fit. */
async function chooseHeavy(nats: Nats, progress: RetentionState, { maxBytes }: Retention): Promise<KvEntry[]> {
  const holders = new Map<Caller, { bytes: number; rows: AsyncGenerator<KvEntry> }>();
  progress.bytes = 0;
  for await (const entry of finishedRows(nats, ">", progress.counted)) {
    const { owner, bytes } = entry.json<IndexRow>();
    const rows = (): AsyncGenerator<KvEntry> => finishedRows(nats, `${hashKey(owner)}.>`, progress.counted);
    holders.getOrInsertComputed(owner, () => ({ bytes: 0, rows: rows() })).bytes += bytes;
    progress.bytes += bytes;
  }
  const chosen: KvEntry[] = [];
  const target = progress.bytes > maxBytes ? maxBytes * FILL_AFTER_EVICTION : maxBytes;
  while (progress.bytes > target && chosen.length < MAX_PER_SWEEP) {
    const heaviest = holders.values().reduce((most, next) => (next.bytes > most.bytes ? next : most));
    const { value: entry } = await heaviest.rows.next();
    const bytes = entry ? (entry as KvEntry).json<IndexRow>().bytes : heaviest.bytes;
    if (entry) chosen.push(entry);
    heaviest.bytes -= bytes;
    progress.bytes -= bytes;
  }
  for (const { rows } of holders.values()) await rows.return(undefined);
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

async function removeTask(nats: Nats, entry: KvEntry): Promise<IndexRow[]> {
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

async function removeTasks(nats: Nats, entries: KvEntry[]): Promise<IndexRow[]> {
  const removed: IndexRow[] = [];
  for (let start = 0; start < entries.length; start += CONCURRENCY) {
    const some = entries.slice(start, start + CONCURRENCY).map((entry) => removeTask(nats, entry));
    removed.push(...(await Promise.all(some)).flat());
  }
  return removed;
}

/** For tasks that are not the oldest, whose removal `RetentionState.expired` cannot tell of. */
export async function removeOutOfTurn(nats: Nats, entries: KvEntry[]): Promise<IndexRow[]> {
  const removed = await removeTasks(nats, entries);
  for (const owner of new Set(removed.map((row) => row.owner))) await nats.kv.records.put(removalsRecord(owner), "");
  return removed;
}

/** A sweep that breaks off is finished by the next: old tasks are noted before they go, and heavy ones after. */
export async function expireTasks(nats: Nats, retention: Retention): Promise<IndexRow[]> {
  const { records } = nats.kv;
  const { progress, seq: readAt } = await readRetentionState(nats.kv);
  const before = JSON.stringify(progress);
  await countNewRows(nats, progress);
  const old = await chooseOld(nats, progress, retention);
  await removeOrphans(nats, progress, retention);
  const after = JSON.stringify(progress);
  const seq = after === before ? readAt : await records.compareAndSet(RETENTION_KEY, after, readAt);
  if (seq === undefined) return [];
  const removed = await removeTasks(nats, old);
  if (progress.bytes <= retention.maxBytes || old.length >= MAX_PER_SWEEP) return removed;
  const evicted = await removeOutOfTurn(nats, await chooseHeavy(nats, progress, retention));
  await records.compareAndSet(RETENTION_KEY, JSON.stringify(progress), seq);
  return removed.concat(evicted);
}
