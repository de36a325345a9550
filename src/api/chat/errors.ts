import { ErrandError } from "../../core/error.ts";
import { HTTP_STATUS } from "../http/errors.ts";

/** The task ran, or may have, so sending the request again could repeat what it did. */
export class TaskFailure extends ErrandError {}

/** No client library retries a 422 by itself, whether or not it knows `x-should-retry`. */
export function statusOf(error: ErrandError): number {
  return error instanceof TaskFailure ? 422 : HTTP_STATUS[error.kind];
}
