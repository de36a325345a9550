import type { Effect, Evidence, ReceiptEntry } from "./receipt.ts";

export const EFFECT_TEXT: Record<Effect, string> = {
  none: "The site kept nothing, so the task is safe to repeat.",
  partial: "The site kept some of this task's work. Check it before you repeat the task.",
  unknown: "The site may have kept some of this task's work. Check it before you repeat the task.",
};

export function receiptLine({ method, url, status, message, sent }: ReceiptEntry): string {
  return `${sent === false ? "Would have sent" : "Sent"} ${method} ${url}${status ? ` (HTTP ${status})` : ""}${message ? `: ${message}` : ""}`;
}

/** What a reader must not miss beside the answer or the error. */
export function cautionLines({ warnings, effect }: Evidence): string[] {
  return [...warnings.map((text) => `Warning: ${text}`), ...(effect && effect !== "none" ? [EFFECT_TEXT[effect]] : [])];
}
