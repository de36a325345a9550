import type { Submission, TaskService } from "../../core/service.ts";
import { type Caller, isFinished } from "../../core/task.ts";
import { ignoreKind } from "../http/errors.ts";
import { TaskFailure } from "./errors.ts";

const REMEMBERED = 10_000;

/**
 * The official clients send a request again by themselves after a timeout or a lost connection, where no reply
 * can tell them not to. They do say that it is a repeat, so one whose first try may have acted is refused.
 */
export class ClientRetries {
  readonly #taskIds = new Map<number | bigint, string>();

  constructor(private readonly service: TaskService) {}

  async refuseUnsafe(request: Request, caller: Caller, submission: Submission): Promise<void> {
    const id =
      Number(request.headers.get("x-stainless-retry-count")) > 0 && this.#taskIds.get(keyOf(caller, submission));
    if (!id) return;
    const first = await this.service.get(caller, id).catch(ignoreKind("not-found"));
    if (!first || (isFinished(first.state) && !first.hadSideEffect)) return;
    throw new TaskFailure(
      "failed",
      `The client sent this request again by itself, and it was not run twice: task ${id} may already have acted. ` +
        "For long tasks, stream the reply or raise the client's timeout.",
    );
  }

  remember(caller: Caller, submission: Submission, taskId: string): void {
    const key = keyOf(caller, submission);
    this.#taskIds.delete(key);
    this.#taskIds.set(key, taskId);
    if (this.#taskIds.size > REMEMBERED) this.#taskIds.delete(this.#taskIds.keys().next().value ?? key);
  }
}

function keyOf(caller: Caller, { message, options }: Submission): number | bigint {
  return Bun.hash(JSON.stringify([caller, message.taskId, message.parts, options]));
}
