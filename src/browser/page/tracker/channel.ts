/** The injected script and the tracker talk by events on `performance`: both worlds see it, and `document.open()` spares it. */
export const CHANNEL = {
  /** With the action's id. It is negative if the action sends no input that could change anything, such as a scroll. With 0, the last input's action goes on. */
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
  /** On a custom element, asks for a property of its ElementInternals. On `performance`, answers. */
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
  /** Of a request, its address. */
  label: string;
  ageMs: number;
  delayMs: number;
  leftMs: number;
  /** The request that its chain last made. A `failure` is one that a page may retry; a `message` came from a socket or a worker. */
  after?: "read" | "write" | "failure" | "message";
  interval: boolean;
  /** It keeps coming round, with or without a request in each round. */
  loop?: "poll" | "ticker";
  /** How long its chain has gone on without doing anything new. */
  idleMs: number;
  /** A timer before it in its chain was run early. */
  forwarded: boolean;
  /** It comes from one of the page's own timers. */
  own: boolean;
  /** It is a step that its chain had not taken before. */
  advances: boolean;
  /** It has been waited for in vain. */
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
  /** These count all the work that has begun, and the requests that have begun or ended. */
  started: number;
  requestChanges: number;
  /** The page watches some element's size or visibility. */
  observes: boolean;
  facts: ScriptFacts;
  work: Record<string, PendingWork | undefined>;
}
