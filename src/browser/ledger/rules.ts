// Every duration that waiting depends on, and the few facts of HTTP that the page and the ledger share.

/** In milliseconds. The limit for a write's answer is a setting. */
export const DURATIONS = {
  /** Every action waits for timers up to `briefTimer`. Those shorter than `tick` are not worth running early. */
  briefTimer: 600,
  tick: 30,
  /** The longest timers that are run before the page is read: `pause` after a click, and `debounce` after typing. */
  pause: 2500,
  debounce: 5000,
  /** The longest timers that are run before the page is left, with and without an accepted save. */
  timerAfterSave: 10_500,
  timerWhileUnsent: 31_000,
  /** How far a countdown is run forward, and the shortest tick that can be one. */
  countdown: 11_000,
  countdownTick: 90,
  /** The longest of the page's own intervals that may be an autosave. */
  ownInterval: 61_000,
  /** A page's pause before it tries again, or asks again how a job is doing. It is never cut short. */
  retry: 10_000,
  /** How long to follow repeating work, in case it ends. */
  loop: 700,
  loadLoop: 250,
  /** How long to wait for a reply from a socket or a worker, and then for the page to react to a socket's reply. */
  reply: 500,
  socketQuiet: 3000,
  /** How long to wait for a request that may be the work, such as an autosave after an edit. */
  sideRequest: 3000,
  /** How long to wait for a response body, which may hold a refusal. */
  body: 3000,
  /** A read that takes longer counts as endless, and is then given only `knownEndless`. */
  read: 14_500,
  knownEndless: 1000,
} as const;

/** An action that adds more lines than this has opened another view, so its plain text is not a message. */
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
