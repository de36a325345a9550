import { LIMITS } from "../core/limits.ts";
import type { Turn } from "../core/message.ts";
import { fitting } from "../core/tokens.ts";

const MAX_TEXT_BYTES = LIMITS.historyBytes / 4;

function clipToBytes(text: string): string {
  if (Buffer.byteLength(text) <= MAX_TEXT_BYTES) return text;
  return `${Buffer.from(text)
    .toString("utf8", 0, MAX_TEXT_BYTES)
    .replace(/\uFFFD$/, "")}…`;
}

const bytesOf = ({ task, answer }: Turn): number => Buffer.byteLength(task) + Buffer.byteLength(answer);

/** The newest turns that fit the limits. One long turn is cut short, so that it does not push out all the others. */
export function recentTurns(turns: readonly Turn[]): Turn[] {
  const recent = turns
    .slice(-LIMITS.historyTurns)
    .map(({ task, answer }) => ({ task: clipToBytes(task), answer: clipToBytes(answer) }));
  return fitting(recent.reverse(), LIMITS.historyBytes, bytesOf).reverse();
}
