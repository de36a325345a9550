import { ErrandError } from "../core/error.ts";
import { hashJson } from "../core/json.ts";
import { type Message, readableText } from "../core/message.ts";
import type { Queue } from "../core/queue.ts";
import type { Deduplication } from "../core/service.ts";
import type { Store } from "../core/store.ts";
import type { Caller, Task } from "../core/task.ts";
import { backoffMs, sleep } from "../core/time.ts";

/** How long a request waits for an equal one to be stored. */
const WAIT_MS = 30_000;

const requestKey = (caller: Caller, key: unknown): string => hashJson([caller, key]);

/** An answer has no task of its own, so it is looked for among those that its task has taken. */
async function taskThatTook(store: Store, caller: Caller, answer: Message): Promise<Task | undefined> {
  const task = await store.journal.get(answer.taskId as string);
  const isSame = ({ id, parts }: Message): boolean =>
    id === answer.id && parts.length === answer.parts.length && readableText(parts) === readableText(answer.parts);
  return task?.owner === caller && task.history.slice(1).some(isSame) ? task : undefined;
}

/**
 * Gives back the task of an earlier, equal request, or else calls `submit`. Equal requests take turns, across a fleet
 * too, and the key is stored with the task, so neither a race nor a crash can start the work twice.
 */
export async function submitOnce(
  { store, queue }: { store: Store; queue: Queue },
  { caller, message, deduplicate }: { caller: Caller; message: Message; deduplicate: Deduplication },
  submit: (request: Task["request"]) => Promise<Task>,
): Promise<Task> {
  const key = requestKey(caller, deduplicate.key);
  const deadline = Date.now() + WAIT_MS;
  for (let waits = 0; Date.now() < deadline; waits++) {
    const problem = store.problem();
    if (problem) throw new ErrandError("unavailable", problem, { retryAfterSecs: 5 });
    let outcome: Promise<Task> | undefined;
    await queue.exclusively(`request/${key}`, async () => {
      const found = message.taskId ? taskThatTook(store, caller, message) : store.journal.getByRequestKey(key);
      outcome = found.then((first) =>
        first && deduplicate.reuse(first)
          ? { ...first, repeated: true }
          : submit({ key, fingerprint: deduplicate.fingerprint }),
      );
      await Promise.allSettled([outcome]);
    });
    if (outcome) return await outcome;
    await sleep(backoffMs(waits, 2, 200));
  }
  throw new ErrandError("busy", "An equal request is still being stored. Try again shortly.", { retryAfterSecs: 5 });
}
