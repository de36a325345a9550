/** The injected script and the tracker talk by events on `performance`: both worlds see it, and `document.open()` spares it. */
export const CHANNEL = {
  begin: "errand:begin",
  end: "errand:end",
  ask: "errand:ask",
  /** Its lines: a count of all work so far, whether a poll goes on, then each piece of pending work. */
  answer: "errand:answer",
  idle: "errand:idle",
  /** The page has attached a shadow root, which no observer of mutations sees. */
  shadow: "errand:shadow",
} as const;
