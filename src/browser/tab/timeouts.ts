/** How long a tab waits, in milliseconds. */
export const TIMEOUTS = {
  /** For a target to be there, enabled, still and uncovered. */
  target: 3000,
  /** For what an action caused, once the document has arrived. */
  settle: 3000,
  /** The same when nobody watches, and before the page is read. A read that takes longer counts as endless. */
  slowSite: 15_000,
  /** For what typing left to do, such as a debounced save, before a watched click or key. */
  debounce: 6000,
  /** For a page to answer, before it is examined for an endless script. */
  response: 6000,
  /** The same for a walk over a whole page, which may be huge. */
  scan: 60_000,
  /** For another site's frame to answer, before snapshots go on without it. */
  frame: 4000,
  /** For the value of a caller's expression. */
  script: 30_000,
  /** For a search through a virtual list. */
  list: 20_000,
} as const;

/** The waits that an operator may change. */
export interface TimeoutSettings {
  /** For a document to arrive, redirects included. */
  navigationMs: number;
  /** For the answer to a write, or the start of a download. */
  writeMs: number;
}
