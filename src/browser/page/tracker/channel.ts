/** The injected script and the tracker talk by events on `performance`: both worlds see it, and `document.open()` spares it. */
export const CHANNEL = {
  /** Carries the action's id, which is negative for a passive action such as a scroll. 0 resumes the last input action. */
  begin: "errand:begin",
  /** The action's requests are counted anew. */
  restart: "errand:restart",
  end: "errand:end",
  ask: "errand:ask",
  /** A `TrackerStatus`, as JSON. */
  answer: "errand:answer",
  /** Work has begun or ended that someone may be waiting for. */
  idle: "errand:idle",
  /** Runs the timer with this id now. */
  forward: "errand:forward",
  /** Runs each of the page's own timers once: its intervals, or with `all` its timeouts too. */
  forwardOwn: "errand:forward-own",
  /** The page has attached a shadow root, which no observer of mutations sees. */
  shadow: "errand:shadow",
  /** Sent to a custom element, it asks for a property of its ElementInternals. The answer is sent on `performance`. */
  internals: "errand:internals",
  /** The page copies this text or, with none, its selection. */
  copy: "errand:copy",
  print: "errand:print",
  /** The page has asked for this feature of the browser. */
  wanted: "errand:wanted",
} as const;

/** The name of the binding that is told of each message on a socket, and of the symbol that releases one. */
export const SOCKET_HOLD = "__errandHold";

/** The action id of work that a document began as it loaded. */
export const LOAD = 0;

/**
 * A request is sent through a function named `errand ACTION FLAGS`. DevTools gives a request's top stack frame, so the
 * ledger learns its cause even if the document is gone a moment later.
 */
export const SENDER_FLAGS = { gotInput: "i", keepalive: "k", late: "l", interval: "r", poll: "p", own: "o" } as const;

/** Something that a page has started, and will be called back for. */
export interface PendingWork {
  id: number;
  action: number;
  /** It belongs to the action or the load that is being watched. */
  current: boolean;
  type: "request" | "timer" | "task";
  /** A request's URL, or a short description of other work. */
  label: string;
  ageMs: number;
  delayMs: number;
  leftMs: number;
  /** The request that its chain last made. A `failure` is one that a page may retry; a `message` came from a socket or a worker. */
  after?: "read" | "write" | "failure" | "message";
  interval: boolean;
  /** Set if it repeats: a `poll` sends a request in each round, and a `ticker` does not. */
  loop?: "poll" | "ticker";
  /** How long its chain has gone on without doing anything new. */
  idleMs: number;
  /** A timer before it in its chain was run early. */
  forwarded: boolean;
  /** It comes from one of the page's own timers. */
  own: boolean;
  /** It is a request that makes progress, unlike one more round of a poll. */
  advances: boolean;
  /** An earlier wait for it timed out, so it is not waited for again. */
  overdue?: boolean;
}

/** What the scripts of the latest action did, beside requests. */
export interface ScriptFacts {
  /** The first error that they left uncaught. */
  exception: string;
  /** The length of each message that they sent on a socket, between spaces. */
  socketSends: string;
  /** They tried to send on a socket that had closed. */
  deadSocket: boolean;
  toWorker: boolean;
}

export interface TrackerStatus {
  /** Running counts of the work that has started, and of the requests that have started or ended. */
  started: number;
  requestChanges: number;
  /** The page watches some element's size or visibility. */
  observes: boolean;
  facts: ScriptFacts;
  work: Record<string, PendingWork | undefined>;
}
