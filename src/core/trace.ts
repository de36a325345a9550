/** What a task keeps beside its steps: its last page if it does not succeed, also a screenshot of each step, or neither. */
export const TRACE_LEVELS = ["failure", "steps", "off"] as const;
export type TraceLevel = (typeof TRACE_LEVELS)[number];

/** A JPEG in the task's trace workspace. */
export interface Screenshot {
  name: string;
  size: number;
}

/** With secrets masked. A page that does not answer has no screenshot, and its text says why. */
export interface LastPage {
  url: string;
  text: string;
  screenshot?: Screenshot;
}
