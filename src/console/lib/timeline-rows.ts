import type { ModelCall, StatusChange, Step, TaskEvent } from "../../core/event.ts";
import { readableText } from "../../core/message.ts";
import { isFinished, isWaiting } from "../../core/task.ts";
import type { IconName } from "../views/icon.tsx";
import { formatDuration, formatValue } from "./format.ts";
import { STATE_STYLES, type Tone } from "./states.ts";

interface RowContent {
  tone: Tone;
  icon: IconName;
  label: string;
  text?: string;
  /** How long it took, for work that takes time. */
  ms?: number;
  /** Shown when the row is opened. */
  detail?: object;
  /** A program's source. */
  code?: string;
  /** The requests that it sent, a line each. */
  writes?: string[];
}

export interface Row extends RowContent {
  seq: number;
  at: number;
}

/** A program is shown as code, and not among the arguments. */
function callOf(tool: string, args: unknown): Pick<RowContent, "label" | "code"> & { args?: unknown } {
  const { code } = Object(args);
  return tool === "errand.run" && typeof code === "string" ? { label: tool, code } : { label: tool, args };
}

function stepRow({ tool, ok, summary, ms, writes, args: given, ...rest }: Step): RowContent {
  const { args, ...call } = callOf(tool, given);
  return {
    ...STATE_STYLES[ok ? "succeeded" : "failed"],
    ...call,
    text: summary,
    ms,
    writes: writes?.map(({ method, url, status }) => `${method} ${url} → ${status ?? "no answer"}`),
    detail: { args, ...rest },
  };
}

/** The steps that have started and not ended, the outermost first. */
export function rowsInFlight(events: readonly TaskEvent[]): Row[] {
  let open: (TaskEvent & { type: "step-started" })[] = [];
  for (const event of events) {
    if (event.type === "step-started") open.push(event);
    else if (event.type === "status" && (event.attempt || event.state === "queued" || isFinished(event.state)))
      open = [];
    else if (event.type === "step") {
      const { tool, args } = event.step;
      const index = open.findLastIndex((it) => it.tool === tool && JSON.stringify(it.args) === JSON.stringify(args));
      if (index >= 0) open.splice(index, 1);
    }
  }
  return open.map(({ tool, args: given, seq, at }) => {
    const { args, ...call } = callOf(tool, given);
    const text = Object.values(Object(args)).map(formatValue);
    return { ...STATE_STYLES.running, ...call, text: text.join(", "), seq, at };
  });
}

function modelRow({ inputTokens, cachedInputTokens, outputTokens, note, ms }: ModelCall): RowContent {
  const cached = cachedInputTokens > 0 ? ` (${cachedInputTokens.toLocaleString()} cached)` : "";
  const tokens = `${inputTokens.toLocaleString()} tokens in${cached}, ${outputTokens.toLocaleString()} out`;
  return { tone: "active", icon: "spark", label: "Model", text: note ? `${tokens}\n${note}` : tokens, ms };
}

function statusRow({ state, attempt, message }: StatusChange, sinceCreatedMs: number): RowContent | undefined {
  const text = message && readableText(message.parts);
  const plain = { tone: "neutral", icon: "clock" } as const;
  if (attempt === 1)
    return { ...plain, label: "Started", text: `after ${formatDuration(sinceCreatedMs)} in the queue` };
  if (attempt) return { ...plain, label: `Attempt ${attempt}`, text };
  if (isWaiting(state)) return { ...STATE_STYLES[state], label: "Asked", text };
  return isFinished(state) ? STATE_STYLES[state] : undefined;
}

function contentOf(event: TaskEvent, createdAt: number): RowContent | undefined {
  switch (event.type) {
    case "step":
      return stepRow(event.step);
    case "model-call":
      return modelRow(event.call);
    case "status":
      return statusRow(event, event.at - createdAt);
    case "row": {
      const ok = event.status === "succeeded";
      const label = `Row ${event.row} ${event.status}`;
      return { tone: ok ? "good" : "bad", icon: ok ? "check" : "cross", label, text: event.error, detail: event };
    }
    case "row-again":
      return event.text ? { tone: "waiting", icon: "clock", label: `Row ${event.row}`, text: event.text } : undefined;
    case "input":
      return { tone: "waiting", icon: "reply", label: "Answered", text: readableText(event.message.parts) };
    case "progress":
      return { tone: "neutral", icon: "dot", label: event.emitted ? "Wrote" : "Progress", text: event.text };
    default:
      return undefined;
  }
}

/** The events that an operator would want to see. Text that a runner streamed in pieces is one row. */
export function timelineRows(events: readonly TaskEvent[], createdAt: number): Row[] {
  const rows: Row[] = [];
  let streamed: Row | undefined;
  for (const event of events) {
    const emitted = event.type === "progress" && event.emitted;
    if (emitted && streamed) {
      streamed.text += event.text;
      continue;
    }
    const content = contentOf(event, createdAt);
    if (!content) continue;
    rows.push({ ...content, seq: event.seq, at: event.at });
    streamed = emitted ? rows.at(-1) : undefined;
  }
  return rows;
}
