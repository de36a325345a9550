import { ErrandError, messageOf, toErrandError } from "../../core/error.ts";
import { isFailure, newText, PageError, type PageResult, type VisibleText } from "../../core/page.ts";
import { clip } from "../../core/page-text.ts";
import { sleep } from "../../core/time.ts";
import type { RegisteredTool, RunContext, Runner, ToolResult } from "../../core/tool.ts";
import { maskError } from "../../tools/errors.ts";
import { RUN_TOOL } from "../program/index.ts";
import { DIALOG_TOOL, REPORT_TOOL, requireDialogAnswered, runStep } from "../steps/step.ts";
import { type Flow, FlowSchema, type FlowStep, pageOf, REPLAY_TOOL } from "./flow.ts";

const TEXT_WAIT_MS = 3000;
const TEXT_POLL_MS = 200;

/** The tool that saved flows call. With a model, a step that no longer fits is handed to it. */
export function replayTool(model?: Runner): RegisteredTool<Flow> {
  return {
    name: REPLAY_TOOL,
    description: "Runs a saved flow's steps, checking the page after each, and returns what the page then shows.",
    input: FlowSchema,
    source: "builtin",
    needs: "browse",
    actors: ["script"],
    // Each step declares its own side effects.
    readOnly: true,
    handler: (flow, ctx) => replay(flow, ctx, model),
  };
}

async function replay(flow: Flow, ctx: RunContext, model: Runner | undefined): Promise<unknown> {
  const reports: unknown[] = [];
  let before: VisibleText | undefined;
  for (const [at, step] of flow.steps.entries()) {
    const which = `Step ${at + 1} of the flow (${describe(step)})`;
    // A dialog blocks the page, so it is read before the step that opens one.
    if (step.expect?.text || flow.steps[at + 1]?.tool === DIALOG_TOOL) before = await ctx.browser?.visibleText();
    let result: ToolResult | undefined;
    try {
      result = await (step.tool === RUN_TOOL
        ? // With no more rights than the model that wrote it.
          ctx.invoke(RUN_TOOL, step.args, { actor: "model" })
        : runStep(ctx, step.tool, step.args));
      if (result.traits?.reports || step.tool === RUN_TOOL) reports.push(result.value);
      requireDialogAnswered(ctx, result, flow.steps[at + 1]);
      await check(step, ctx);
    } catch (error) {
      ctx.signal.throwIfAborted();
      const { kind } = toErrandError(error);
      // Neither a refusal by policy nor a lost browser says that the page has changed.
      if (kind === "forbidden" || kind === "unavailable") throw error;
      const cause = messageOf(error).split("\n", 1)[0];
      if (step.tool === RUN_TOOL || (!result && error instanceof PageError && isFinal(error.page))) {
        throw new ErrandError("failed", `${which} failed: ${messageOf(error)}`, { cause: error });
      }
      const mismatch = `${which} no longer fits the page: ${cause}`;
      if (model) return handOver(model, flow, { done: result ? at + 1 : at, mismatch }, ctx);
      throw new ErrandError("failed", `${mismatch} Save the flow again, or set ERRAND_MODEL to let a model take over.`);
    }
    const problem = step.expect?.text && (await missingText(step.expect.text, before, result, ctx));
    if (problem) throw new ErrandError("failed", `${which} was done, but ${problem}`);
  }
  if (reports.length === 0) return String((await runStep(ctx, "browser.read", {})).value);
  const texts = reports.map((report) => (typeof report === "string" ? report : JSON.stringify(report)));
  return reports.length === 1 ? reports[0] : texts.join("\n");
}

/** A model that took over could send a write again, or make up a value that the page accepts. */
function isFinal({ writes, events }: PageResult): boolean {
  return writes.length > 0 || events.some((event) => isFailure(event) && event.type !== "http-error");
}

/** Waits a little for each pattern to match a line that the step brought onto the page. */
async function missingText(
  patterns: string[],
  before: VisibleText | undefined,
  { page }: ToolResult,
  ctx: RunContext,
): Promise<string | undefined> {
  for (const deadline = performance.now() + TEXT_WAIT_MS; ; await sleep(TEXT_POLL_MS, ctx.signal)) {
    const { alerts, lines } = newText(before, await ctx.browser?.visibleText(), page?.events ?? []);
    const shown = [...new Set([...alerts, ...lines])].map(ctx.secrets.mask);
    const missing = patterns.find((pattern) => !shown.some((line) => matches(pattern, line, ".*")));
    if (!missing) return undefined;
    if (performance.now() < deadline) continue;
    const instead = shown.length > 0 ? JSON.stringify(clip(shown.join(" | "), 500)) : "nothing new";
    return `the page did not then show "${missing}", as it did when the flow was saved. It showed ${instead}.`;
  }
}

async function check({ expect = {} }: FlowStep, ctx: RunContext): Promise<void> {
  const page = pageOf(ctx.browser?.page?.url ?? "no page");
  if (expect.url && !matches(expect.url, page, "[^/]*")) {
    throw new ErrandError("failed", `it led to ${page}, not to ${expect.url}.`);
  }
  if (!expect.title) return;
  const title = String((await runStep(ctx, REPORT_TOOL, { what: "title" })).value);
  if (!matches(expect.title, title, ".*")) {
    throw new ErrandError("failed", `it led to the title "${title}", not "${expect.title}".`);
  }
}

function matches(pattern: string, text: string, anything: string): boolean {
  return new RegExp(`^${pattern.split("*").map(RegExp.escape).join(anything)}$`).test(text);
}

/** Names what a step acts on, and not what it types, which may be a caller's password. */
function describe({ tool, args }: FlowStep): string {
  return [tool, args.target ?? args.url ?? args.key ?? args.text].filter(Boolean).join(" ");
}

async function handOver(
  model: Runner,
  flow: Flow,
  { done, mismatch }: { done: number; mismatch: string },
  ctx: RunContext,
): Promise<string> {
  const notice = `${mismatch} The model took over from there.`;
  ctx.progress(notice);
  const list = (steps: FlowStep[]): string =>
    steps.map(({ tool, args }) => `${tool} ${JSON.stringify(args)}`).join("\n") || "none";
  const task = `Finish this task, which a recorded flow began: ${flow.goal}
Steps already run, which must not be repeated:\n${list(flow.steps.slice(0, done))}
Steps that were to follow, on a page that has since changed:\n${list(flow.steps.slice(done))}`;
  // Without the operator's tools, the model cannot start this flow again from its first step.
  const tools: RunContext["tools"] = async (actor) =>
    (await ctx.tools(actor)).filter(({ source }) => source === "builtin");
  const narrowed: RunContext = Object.create(ctx, {
    tools: { value: tools },
    history: { value: [] },
    outputSchema: { value: undefined },
  });
  try {
    return `${await model(task, narrowed)}\n\n(${notice})`;
  } catch (error) {
    ctx.signal.throwIfAborted();
    throw new ErrandError("failed", `${notice} It failed: ${maskError(ctx, error).message}`, { cause: error });
  }
}
