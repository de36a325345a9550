import { ErrandError } from "../../core/error.ts";
import { type Evidence, evidenceOf } from "../../core/receipt.ts";
import type { Task } from "../../core/task.ts";
import { HTTP_STATUS } from "../http/errors.ts";

/** The task ran, or may have, so sending the request again could repeat what it did. */
export class TaskFailure extends ErrandError {
  task?: Task;
}

/** The field `errand` of an error, if a task ran. */
export function failedTaskOf(error: ErrandError): ({ task_id: string } & Evidence) | undefined {
  const task = error instanceof TaskFailure ? error.task : undefined;
  return task && { task_id: task.id, ...evidenceOf(task) };
}

/** No client library retries a 422 by itself, whether or not it knows `x-should-retry`. */
export function statusOf(error: ErrandError): number {
  return error instanceof TaskFailure ? 422 : HTTP_STATUS[error.kind];
}
