/** The agent and the tracker talk by events on `performance`: both worlds see it, and `document.open()` spares it. */
export const CHANNEL = {
  begin: "errand:begin",
  end: "errand:end",
  ask: "errand:ask",
  /** Its detail has a line for each piece of pending work, after a first line that counts all the work so far. */
  answer: "errand:answer",
  idle: "errand:idle",
} as const;
