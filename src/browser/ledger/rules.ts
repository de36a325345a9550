// Every duration that waiting depends on, and the few facts of HTTP that the page and the ledger share.

/** In milliseconds. The limit for a write's answer is a setting. */
export const DURATIONS = {
  /** Any action waits for a timer of up to this length. A shorter one than `tick` is not worth running early. */
  briefTimer: 600,
  tick: 30,
  /** Before the page is read: a pause in a click's work, and a debounce after typing. */
  pause: 2500,
  debounce: 5000,
  /** Before the page is left: the longest timer that is run, once a save has been accepted and while none has. */
  timerAfterSave: 10_500,
  timerWhileUnsent: 31_000,
  /** How far a countdown is run forward, and the shortest tick that can be one. */
  countdown: 11_000,
  countdownTick: 90,
  /** The longest of the page's own intervals that may be an autosave. */
  ownInterval: 61_000,
  /** A page's pause before it tries again, or asks again how a job is doing. It is never cut short. */
  retry: 10_000,
  /** Work that keeps repeating is followed for this long, in case it ends. */
  loop: 700,
  loadLoop: 250,
  /** For a reply from a socket or a worker, and for what the page makes of a socket's first reply. */
  reply: 500,
  socketQuiet: 3000,
  /** For a request that may or may not be the work, such as the page's own after an edit. */
  sideRequest: 3000,
  /** For the body of an answer, which may hold a refusal. */
  body: 3000,
  /** A read that takes longer counts as endless, and is then given only `knownEndless`. */
  read: 14_500,
  knownEndless: 1000,
} as const;

/** With more new lines than this, an action has brought another view, where plain text is no message. */
export const FEW_LINES = 12;

export const READ_METHOD = /^(GET|HEAD|OPTIONS|PROPFIND|REPORT|SEARCH|QUERY)$/i;

/** After these a page gets a new token, so its retry has another body. */
export function needsToken(status: number | undefined): boolean {
  return status === 401 || status === 403 || status === 419;
}

/** A status of 0 is a network error. */
export function mayBeRetried(status: number): boolean {
  return status === 0 || status === 408 || status === 429 || status >= 500 || needsToken(status);
}
