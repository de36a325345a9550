import type { Queue } from "../core/queue.ts";
import { RERUNS } from "./batch/reruns.ts";
import { CONTEXT_OPTIONS_RECORDS } from "./context-options.ts";
import type { WorkerDeps } from "./deps.ts";
import { removeTaskFiles } from "./task-files.ts";

const CONTEXT_SWEEP_MS = 3_600_000;
const DAY_MS = 86_400_000;

type RetentionDeps = Pick<WorkerDeps, "settings" | "store" | "log"> & { queue: Queue };

/** Drops old tasks and their files, now and from time to time. Gives a way to stop. */
export function startRetention(deps: RetentionDeps, dropped: (taskId: string) => Promise<void>): () => void {
  const { settings, store, queue, log } = deps;
  const retention = { maxAgeMs: settings.retentionSecs * 1000, maxBytes: settings.retentionBytes };
  let contextsSweptAt = 0;
  const expireRecords = async (collection: string, maxAgeMs: number): Promise<void> => {
    for (const { key, at } of await store.records.list<{ key: string; at: number }>(collection, "")) {
      if (Date.now() - at > maxAgeMs) await store.records.delete(collection, key);
    }
  };
  const expire = async (): Promise<void> => {
    for (const { owner, id } of await store.journal.expire(retention)) {
      await removeTaskFiles(store.files, owner, id);
      await dropped(id);
    }
    if (Date.now() - contextsSweptAt < CONTEXT_SWEEP_MS) return;
    contextsSweptAt = Date.now();
    // Never sooner than a week, so that turns which wait in the queue of a stopped server still find theirs.
    await expireRecords(CONTEXT_OPTIONS_RECORDS, Math.max(settings.a2aContextIdleSecs * 2000, 7 * DAY_MS));
    await expireRecords(RERUNS, Math.max(retention.maxAgeMs, 90 * DAY_MS));
  };
  const sweep = (): Promise<void> =>
    queue.exclusively("retention", expire).catch((error) => log.warn({ err: error }, "Retention failed"));
  void sweep();
  const timer = setInterval(sweep, Math.min(retention.maxAgeMs / 4, 5000)).unref();
  return () => clearInterval(timer);
}
