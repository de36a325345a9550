import type { Logger } from "./log.ts";

/** Each protocol maps these to its own codes, in one table. */
export type ErrorKind =
  | "invalid"
  | "unauthenticated"
  | "forbidden"
  | "not-found"
  | "not-cancelable"
  | "unsupported"
  | "unsupported-version"
  | "unsupported-media"
  | "too-large"
  /** A limit on queued or concurrent work was reached. */
  | "busy"
  /** A transient fault, such as a crashed browser or a lost connection: the one kind that a new attempt may mend. */
  | "unavailable"
  | "timeout"
  | "canceled"
  /** The runner will not take the task on. */
  | "rejected"
  /** The work was tried and did not succeed. */
  | "failed"
  | "internal";

export interface ErrorDetails {
  cause?: unknown;
  /** The path of the request field at fault. */
  field?: string;
  retryAfterSecs?: number;
}

/** The one error. Its message names the cause, says what to do next, and is safe to show to the caller. */
export class ErrandError extends Error {
  override readonly name = "ErrandError";
  readonly kind: ErrorKind;
  readonly field?: string;
  readonly retryAfterSecs?: number;

  constructor(kind: ErrorKind, message: string, { cause, field, retryAfterSecs }: ErrorDetails = {}) {
    super(message, { cause });
    this.kind = kind;
    this.field = field;
    this.retryAfterSecs = retryAfterSecs;
  }
}

/** Bad input. `field` is where the request held it. */
export function invalid(message: string, field?: string): ErrandError {
  return new ErrandError("invalid", message, { field });
}

export function invalidField(field: string, problem: string): ErrandError {
  return invalid(`${field}: ${problem}.`, field);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function toErrandError(error: unknown, kind: ErrorKind = "internal"): ErrandError {
  return error instanceof ErrandError ? error : new ErrandError(kind, messageOf(error), { cause: error });
}

export const INTERNAL_ERROR = "An internal error occurred. The server's log has the cause.";

/** What a caller is told of a thrown value. An unexpected one goes to the log instead, with its stack. */
export function shownError(thrown: unknown, log: Logger): ErrandError {
  if (thrown instanceof ErrandError) return thrown;
  log.error({ err: thrown }, "A request failed");
  return new ErrandError("internal", INTERNAL_ERROR);
}

/** For `catch`: drops an error of one of these kinds, and no other. */
export function ignoreKind(...kinds: ErrorKind[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof ErrandError && kinds.includes(error.kind))) throw error;
  };
}
