import type { Retention } from "../../core/store.ts";
import { isFinished } from "../../core/task.ts";
import type { Nats } from "../nats/index.ts";
import type { Note } from "../nats/objects.ts";
import { type Entry, token } from "../nats/shelf.ts";
import { readTask, removePages } from "./pages.ts";
import { LEDGER_KEY, type Ledger, type Row, readLedger } from "./rows.ts";

const AT_ONCE = 16;
const MOST_IN_A_SWEEP = 20_000;

async function countNewRows({ shelves }: Nats, ledger: Ledger): Promise<void> {
  for await (const entry of shelves.index.scan(">", ledger.counted)) {
    const { state, bytes } = entry.json<Row>();
    if (isFinished(state)) ledger.bytes += bytes;
    ledger.counted = entry.seq;
  }
}

async function chooseRows(
  { shelves, lease }: Nats,
  ledger: Ledger,
  { maxAgeMs, maxBytes }: Retention,
): Promise<Entry[]> {
  const chosen: Entry[] = [];
  for await (const entry of shelves.index.scan(">")) {
    if (entry.seq > ledger.counted) break;
    const { state, updatedAt, bytes } = entry.json<Row>();
    const age = Date.now() - updatedAt;
    const leftByLastSweep = entry.seq <= ledger.expired;
    const fits = isFinished(state) && age < maxAgeMs && ledger.bytes <= maxBytes;
    if (chosen.length >= MOST_IN_A_SWEEP || (fits && !leftByLastSweep)) return chosen;
    // An unfinished task with no turn was only half stored, and its caller was refused.
    const spent = isFinished(state) || (age > maxAgeMs + lease.ms && !(await shelves.turns.last(entry.key)));
    if (!spent) continue;
    chosen.push(entry);
    if (leftByLastSweep) continue;
    ledger.expired = entry.seq;
    if (isFinished(state)) ledger.bytes -= bytes;
  }
  // Nothing that was counted is left, which also mends any drift.
  ledger.bytes = 0;
  return chosen;
}

/** Removes what nodes left when they died: files of direct calls, and large messages that never arrived. */
async function sweepLitter(
  { shelves, objects, settings }: Nats,
  ledger: Ledger,
  { maxAgeMs }: Retention,
): Promise<void> {
  const cutoff = Date.now() - maxAgeMs - settings.a2aContextIdleSecs * 1000;
  for await (const entry of shelves.notes.scan("*", ledger.swept)) {
    const { at, lasting, taskId } = entry.json<Note>();
    if (at > cutoff) return;
    if (!lasting && !(taskId && (await shelves.journal.last(token(taskId))))) await objects.removeNoted(entry);
    ledger.swept = entry.seq;
  }
}

async function removeTask(nats: Nats, entry: Entry): Promise<Row[]> {
  const row = entry.json<Row>();
  // A row can be ahead of its journal, if their writer died between the two.
  const ahead = (await nats.shelves.turns.last(entry.key)) && (await readTask(nats, row.id));
  if (ahead && !isFinished(ahead.task.state)) return [];
  await removePages(nats, row.id);
  await nats.shelves.index.remove(entry.seq);
  return [row];
}

/** The ledger is written first, so that a sweep that breaks off is finished by the next, and counted once. */
export async function expireTasks(nats: Nats, retention: Retention): Promise<Row[]> {
  const { ledger, seq } = await readLedger(nats.shelves);
  const before = JSON.stringify(ledger);
  await countNewRows(nats, ledger);
  const chosen = await chooseRows(nats, ledger, retention);
  await sweepLitter(nats, ledger, retention);
  const after = JSON.stringify(ledger);
  if (after !== before && !(await nats.shelves.records.swap(LEDGER_KEY, after, seq))) return [];
  const removed: Row[] = [];
  for (let start = 0; start < chosen.length; start += AT_ONCE) {
    const some = chosen.slice(start, start + AT_ONCE).map((entry) => removeTask(nats, entry));
    removed.push(...(await Promise.all(some)).flat());
  }
  return removed;
}
