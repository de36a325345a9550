import { untilAborted } from "../core/abort.ts";
import type { BrowserSession } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import type { Step, StepDetail } from "../core/event.ts";
import { plainValue } from "../core/message.ts";
import { isFailure, maskPage, PageError, type PageResult } from "../core/page.ts";
import { failureText, pageText } from "../core/page-text.ts";
import { type ReceiptEntry, receiptOf, type Write } from "../core/receipt.ts";
import { schemaMismatch } from "../core/schema.ts";
import { maskValue } from "../core/secrets.ts";
import type { Span } from "../core/telemetry.ts";
import type { CallHook, CallOptions, RegisteredTool, RunContext, ToolContext, ToolResult } from "../core/tool.ts";
import { HAS_READ } from "../core/tool.ts";
import { maskError } from "./errors.ts";
import type { ToolRegistry } from "./registry.ts";

const SUMMARY_CHARS = 300;
const ANY_OBJECT = { type: "object" };

export type CallScope = Pick<ToolContext, "actor" | "quiet" | "unattended" | "step" | "note" | "span">;

export interface StartedStep {
  number: number;
  /** Records the step before it acts on a page, so that no cancel or crash can hide what it did. */
  acts(): void;
  end(step: Step, usedPage: boolean): Promise<void> | undefined;
}

export interface StepRecorder {
  start(tool: string, args: unknown): StartedStep;
}

export interface ToolCall extends CallOptions {
  name: string;
  args: unknown;
  /** Absent where no steps are kept. */
  steps?: StepRecorder;
  hooks: readonly CallHook[];
  /** The `ctx` for the handler. */
  contextFor(call: CallScope): ToolContext;
}

function summarize(value: unknown): string {
  if (value instanceof Uint8Array) return `${value.length} bytes`;
  // A file's rows may be a hundred megabytes of JSON.
  const start = Array.isArray(value) ? value.slice(0, SUMMARY_CHARS) : value;
  const text = typeof start === "string" ? start : (JSON.stringify(start) ?? "done");
  return text.trimStart().slice(0, SUMMARY_CHARS).split("\n", 1)[0]?.toWellFormed() ?? "";
}

function sentIn(writes: Write[]): ReceiptEntry[] {
  return receiptOf(writes).map(({ step, ...write }) => write);
}

function detailOf({ url, title, events, writes }: PageResult): StepDetail {
  return { url, title, ...(events.length > 0 && { events }), ...(writes.length > 0 && { writes: sentIn(writes) }) };
}

/** A step that was cut short has no result to say where it was, or what it had sent. */
function interruptedDetail(browser: BrowserSession): StepDetail {
  const writes = sentIn(browser.takeWrites());
  return { url: browser.page?.url, ...(writes.length > 0 && { writes }) };
}

/** The one tool call, whoever is calling. */
export async function callTool(registry: ToolRegistry, ctx: RunContext, call: ToolCall): Promise<ToolResult> {
  const { name, actor, quiet, unattended = actor === "script", inProgram, steps, hooks } = call;
  const { signal, secrets, workspace } = ctx;
  const args = call.args ?? {};
  const started = performance.now();
  const filesBefore = workspace.saved.length;
  const detail: StepDetail = { ...call.detail, ...(inProgram && { inProgram }) };
  let tool: RegisteredTool | undefined;
  let span: Span | undefined;
  let actsOnPage = false;

  signal.throwIfAborted();
  const record = steps?.start(name, args);
  const recordStep = async (ok: boolean, outcome: unknown, page?: PageResult, cutShort = false): Promise<void> => {
    if (actsOnPage && !cutShort) detail.observed = true;
    const usedPage = tool?.traits !== undefined;
    if (usedPage && !page && ctx.browser) Object.assign(detail, interruptedDetail(ctx.browser));
    const ms = Math.round(performance.now() - started);
    const step = {
      ...maskValue(secrets, { ...detail, tool: name, args, ok, summary: summarize(outcome), ms }),
      ...(page && detailOf(page)),
    };
    if (actor === "model" && !ctx.memory.has(HAS_READ)) {
      ctx.memory.set(HAS_READ, true);
      ctx.counters.firstReadAt = ctx.counters.replies;
    }
    for (const hook of hooks) await hook.after?.(step, record?.number, page);
    await record?.end(step, usedPage);
  };

  try {
    tool = await registry.find(name, actor, ctx.policy, ctx.owner);
    span = ctx.span?.startTool(name);
    const mismatch = schemaMismatch(tool.input ?? ANY_OBJECT, args);
    if (mismatch) throw new ErrandError("invalid", `Bad arguments for ${name}. ${mismatch}`);
    for (const hook of hooks) await hook.before?.(tool);
    signal.throwIfAborted();
    actsOnPage = !tool.readOnly && tool.traits !== undefined;
    if (actsOnPage) record?.acts();
    // A flow's steps declare their own side effects.
    if (!tool.readOnly && tool.source !== "flow") await ctx.sideEffect(actsOnPage ? { observed: true } : undefined);
    signal.throwIfAborted();

    const note = (more: StepDetail): void => void Object.assign(detail, more);
    const returned = await untilAborted(
      tool.handler(args, call.contextFor({ actor, quiet, unattended, step: record?.number, note, span })),
      signal,
    );
    const page = tool.traits && maskPage(secrets, returned as PageResult);
    const value = !page
      ? maskValue(secrets, await plainValue(returned))
      : "value" in page
        ? page.value
        : pageText(page);
    const failed = page?.events.some(isFailure) ? page : undefined;
    if (failed && unattended) throw new PageError(failureText(failed), failed);
    span?.end({ errorKind: failed && "failed" });
    await recordStep(!failed, failed ? failureText(failed) : value, page);
    const mediaType = (returned instanceof Blob && returned.type) || tool.mediaType;
    return { value, page, ok: !failed, traits: tool.traits, mediaType, files: workspace.saved.slice(filesBefore) };
  } catch (thrown) {
    const error = maskError(ctx, signal.aborted ? signal.reason : thrown);
    // A name that is no tool's may be any text.
    (span ?? ctx.span?.startTool("unknown"))?.end({ errorKind: error.kind });
    await recordStep(
      false,
      error.message,
      error instanceof PageError ? error.page : undefined,
      signal.aborted || error.kind === "internal" || (error.kind === "unavailable" && !ctx.browser?.page?.failedToLoad),
    );
    throw error;
  }
}
