/** The injected script and the tracker talk by events on `performance`: both worlds see it, and `document.open()` spares it. */
export const CHANNEL = {
  /** With `passive`, the action sends no input that could change anything, such as a scroll. */
  begin: "errand:begin",
  end: "errand:end",
  ask: "errand:ask",
  /** Its fields: a count of all work so far, whether the page has observers, whether a poll goes on, the action's exception, then each piece of pending work. */
  answer: "errand:answer",
  /** Work has ended that someone may be waiting for. */
  idle: "errand:idle",
  /** Runs the timeout with this id now. */
  runEarly: "errand:run-early",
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

/** An action waits for any timer of up to this length. */
export const SHORT_TIMER_MS = 600;
