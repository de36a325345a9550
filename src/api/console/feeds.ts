import type { TaskService } from "../../core/service.ts";
import type { TaskQuery } from "../../core/store.ts";
import type { Caller, Task } from "../../core/task.ts";
import type { TaskFeedItem, TaskListing, TaskSummary } from "./wire.ts";
import { requestTitle } from "./wire.ts";

const TITLE_CHARS = 400;

/** However busy the server is, a list is read again only after this many milliseconds for each task in it. */
const REST_MS_PER_TASK = 2;

function summaryOf(task: Task): TaskSummary {
  const { id, state, updatedAt, options } = task;
  return {
    id,
    state,
    title: requestTitle(task).slice(0, TITLE_CHARS),
    updatedAt,
    api: options.origin?.api,
  };
}

/** The newest tasks that fit the query, and again whenever one of the caller's tasks changes state. */
export async function* listFeed(
  service: TaskService,
  caller: Caller,
  query: TaskQuery,
  signal: AbortSignal,
): AsyncIterable<TaskListing> {
  let change = Promise.withResolvers<void>();
  const stopWatching = service.watchTasks(caller, () => change.resolve());
  signal.addEventListener("abort", () => change.resolve(), { once: true });
  try {
    while (!signal.aborted) {
      change = Promise.withResolvers();
      const { tasks, total } = await service.list(caller, query);
      yield { tasks: tasks.map(summaryOf), total };
      await Promise.all([change.promise, Bun.sleep(50 + tasks.length * REST_MS_PER_TASK)]);
    }
  } finally {
    stopWatching();
  }
}

export async function* taskFeed(service: TaskService, task: Task, signal: AbortSignal): AsyncIterable<TaskFeedItem> {
  yield { type: "task", task };
  yield* service.events(task, 0, signal);
}
