import type { Queue, TaskWorker } from "../core/queue.ts";
import type { Task } from "../core/task.ts";

/** The queue of a single server: the journal is its durable form, and its one worker holds every context. */
export function localQueue(worker: TaskWorker, unfinished: () => Task[]): Queue {
  const stopping = new AbortController();
  const inProgress = new Set<string>();
  return {
    control: worker,
    async start(resume) {
      for (const task of unfinished()) worker.run(task);
      await resume?.();
    },
    add: (task) => worker.admit(task),
    contexts: async (owner) => worker.describeContexts(owner),
    depth: async () => worker.backlog,
    async exclusively(name, work) {
      if (inProgress.has(name) || stopping.signal.aborted) return;
      inProgress.add(name);
      await work(stopping.signal).finally(() => inProgress.delete(name));
    },
    async stop(graceMs) {
      await worker.stop(graceMs);
      await worker.close();
      stopping.abort();
    },
  };
}
