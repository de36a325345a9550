import type { Queue } from "../core/queue.ts";
import { traceWorkspaceId } from "../core/trace.ts";
import type { WorkerDeps } from "./deps.ts";

type RetentionDeps = Pick<WorkerDeps, "settings" | "store" | "log"> & { queue: Queue };

/** Drops old tasks and their files, now and from time to time. Gives a way to stop. */
export function startRetention(deps: RetentionDeps, dropped: (taskId: string) => Promise<void>): () => void {
  const { settings, store, queue, log } = deps;
  const retention = { maxAgeMs: settings.retentionSecs * 1000, maxBytes: settings.retentionBytes };
  const expire = async (): Promise<void> => {
    for (const { owner, id } of await store.journal.expire(retention)) {
      await store.files.remove(owner, id);
      await store.files.remove(owner, traceWorkspaceId(id));
      await dropped(id);
    }
  };
  const sweep = (): Promise<void> =>
    queue.exclusively("retention", expire).catch((error) => log.warn({ err: error }, "Retention failed"));
  void sweep();
  const timer = setInterval(sweep, Math.min(retention.maxAgeMs / 4, 5000)).unref();
  return () => clearInterval(timer);
}
