import type { Deduplication } from "../../core/service.ts";
import { isUnsafeToRepeat } from "../../core/task.ts";
import { TaskFailure } from "./errors.ts";

/**
 * The official clients send a request again by themselves after a timeout or a lost connection, where no reply
 * can tell them not to. They do say that it is a retry, so one whose first try may have acted is refused.
 */
export function refuseUnsafeRetry(request: Request, key: string): Deduplication {
  const isRetry = Number(request.headers.get("x-stainless-retry-count")) > 0;
  return {
    key,
    reuse(first) {
      if (!isRetry || !isUnsafeToRepeat(first)) return false;
      throw new TaskFailure(
        "failed",
        `The client sent this request again by itself, and it was not run twice: task ${first.id} may already have acted. ` +
          "For long tasks, stream the reply or raise the client's timeout.",
      );
    },
  };
}
