import { messageOf } from "../core/error.ts";
import type { WorkerParts } from "./parts.ts";
import type { Queue } from "./queue.ts";

/** Drops old tasks and their files, now and from time to time. Gives a way to stop. */
export function startRetention({ settings, store, log }: WorkerParts, queue: Queue): () => void {
  const retention = { maxAgeMs: settings.retentionSecs * 1000, maxBytes: settings.retentionBytes };
  const expire = async (): Promise<void> => {
    for (const { owner, id } of await store.journal.expire(retention)) await store.files.remove(owner, id);
  };
  const sweep = (): Promise<void> =>
    queue.exclusively("retention", expire).catch((error) => log.warn({ reason: messageOf(error) }, "Retention failed"));
  void sweep();
  const timer = setInterval(sweep, Math.min(retention.maxAgeMs / 4, 10_000)).unref();
  return () => clearInterval(timer);
}
