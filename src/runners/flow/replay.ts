// Runs a flow's steps and checks each, until the end or until a model is needed.
import { ErrandError, invalid, toErrandError } from "../../core/error.ts";
import { ASK_STEP, type FlowStep, MODEL_STEP } from "../../core/flow.ts";
import { maskEvents, newText, PageError, type VisibleText } from "../../core/page.ts";
import { BrowserWorkError, clip } from "../../core/page-text.ts";
import { fillText, namesUsed, type Values, valuesFor } from "../../core/template.ts";
import { sleep } from "../../core/time.ts";
import type { Actor, CallOptions, RunContext, ToolResult } from "../../core/tool.ts";
import { RUN_TOOL } from "../program/index.ts";
import { DIALOG_TOOL, REPORT_TOOL, requireDialogAnswered } from "../steps/step.ts";
import { pageHasChanged } from "./diagnose.ts";
import { compareWrites, describeWrite, mayVary, missingText } from "./expectations.ts";
import { type Arguments, fillArguments, isSkipped } from "./fill.ts";
import { fitsAddress, fitsText, pageOf } from "./patterns.ts";
import { fillCode } from "./program.ts";
import { Recording } from "./recording.ts";
import { signInAt, skipsSignIn } from "./sign-in.ts";

export const READ_TOOL = "browser.read";
const TEXT_WAIT_MS = 3000;
const TEXT_POLL_MS = 200;
const QUOTED_CHARS = 500;
const YES = /^(y|yes|ok|okay|approved?|confirm(ed)?|go ahead)\W*$/i;

/** Why the model is needed. */
export interface Stop {
  /** How many steps are done. */
  done: number;
  why: string;
  /** The page has changed, so what the model does should become the flow. */
  learn: boolean;
  /** The step's own failure. */
  error?: ErrandError;
}

export class Replay {
  readonly recording = new Recording();
  /** Its calls are filled in and recorded. */
  readonly ctx: RunContext;
  readonly values: Values;
  /** The steps, with the lines that have now recurred moved from `seen` to `text`. */
  readonly steps: FlowStep[];
  readonly #reports: unknown[] = [];
  #textBefore?: VisibleText;

  constructor(
    steps: readonly FlowStep[],
    values: Values,
    ctx: RunContext,
    private readonly actor: Actor,
  ) {
    this.steps = [...steps];
    this.values = { ...values };
    this.ctx = ctx.withHook({
      after: (step, number, page) => {
        this.recording.add(step, number);
        this.recording.addWrites(page?.writes ?? []);
      },
    });
  }

  /** Makes a call whose arguments may hold placeholders. */
  invoke(tool: string, template: Arguments, options: CallOptions, ctx = this.ctx): Promise<ToolResult> {
    return ctx.invoke(tool, this.#filled(tool, template), { ...options, detail: { ...options.detail, template } });
  }

  #filled(tool: string, args: Arguments): Arguments {
    const { values } = this;
    const input = { ...values, ...(args.input as object) };
    if (tool === RUN_TOOL) return { code: fillCode(String(args.code), values), input };
    if (tool === "browser.evaluate") return { expression: fillCode(String(args.expression), values) };
    if (tool !== "shell.run" || namesUsed(JSON.stringify(args), values).length === 0)
      return fillArguments(args, values);
    throw invalid("A placeholder cannot stand in a command, where its value would be code.");
  }

  async run(): Promise<Stop | undefined> {
    const { steps, values, ctx } = this;
    // A value that cannot be used is refused before anything is sent.
    for (const { tool, args } of steps) if (!isSkipped(tool, args, values)) this.#filled(tool, args);
    let skipTo = -1;
    for (const [at, step] of steps.entries()) {
      if (step.tool === MODEL_STEP)
        return { done: at, why: `${this.#name(at)} needs a model.`, learn: Boolean(step.args.learn) };
      const signIn = signInAt(steps, at);
      if (signIn && (await skipsSignIn(signIn, values, ctx))) skipTo = at + signIn.steps.length;
      if (at < skipTo || isSkipped(step.tool, step.args, values)) this.recording.skip(step);
      else {
        const stop = step.tool === ASK_STEP ? await this.#ask(at) : await this.#runStep(at);
        if (stop) return stop;
      }
    }
    await this.finishWork();
    return this.#checkWrites(steps.length - 1);
  }

  /** The answer: what the steps reported, or else the site's message for the last write, or else the steps' summaries. */
  answer(): unknown {
    const reports = this.#reports;
    if (reports.length === 1) return reports[0];
    if (reports.length > 0) return reports.map((it) => (typeof it === "string" ? it : JSON.stringify(it))).join("\n");
    return (
      this.recording.kept().at(-1)?.message ?? this.recording.steps.flatMap(({ summary }) => summary || []).join("\n")
    );
  }

  async finishWork(): Promise<void> {
    const { browser, secrets } = this.ctx;
    const failures = (await browser?.finishWork()) ?? [];
    this.recording.addWrites(browser?.takeWrites() ?? []);
    if (failures.length > 0) throw new BrowserWorkError(maskEvents(secrets, failures));
  }

  async pageText(): Promise<string> {
    const { lines = [] } = (await this.ctx.browser?.visibleText()) ?? {};
    return JSON.stringify(clip(this.ctx.secrets.mask(lines.join(" | ")), QUOTED_CHARS));
  }

  async #ask(at: number): Promise<Stop | undefined> {
    const { args } = this.steps[at] as FlowStep;
    const page = args.quote_page ? `\nThe page shows: ${await this.pageText()}` : "";
    const question = fillText(String(args.question), this.values) + page;
    const reply = (await this.ctx.ask(question)).trim();
    this.recording.addAnswer(question, reply, args);
    if (typeof args.as === "string") return void Object.assign(this.values, valuesFor([args.as], { [args.as]: reply }));
    const wanted = String(args.answer ?? "yes");
    if (reply.toLowerCase() === wanted.toLowerCase() || (YES.test(reply) && YES.test(wanted))) return undefined;
    const why = `To ${JSON.stringify(question)} the caller answered ${JSON.stringify(reply)}, not ${JSON.stringify(wanted)}.`;
    if (YES.test(wanted)) throw new ErrandError("failed", `${why} Nothing more was done.`);
    return { done: at + 1, why, learn: false };
  }

  async #runStep(at: number): Promise<Stop | undefined> {
    const { ctx, steps } = this;
    const { tool, args, expect = {} } = steps[at] as FlowStep;
    const next = steps[at + 1];
    // A dialog blocks the page, so it is read before the step that opens one.
    if (expect.text || expect.seen || next?.tool === DIALOG_TOOL) this.#textBefore = await ctx.browser?.visibleText();
    // A program has no more rights than the model that wrote it.
    const actor = tool === RUN_TOOL ? "model" : tool === REPORT_TOOL ? "script" : this.actor;
    const { caughtFailures } = ctx.counters;
    let result: ToolResult;
    try {
      result = await this.invoke(tool, args, { actor, quiet: "always", unattended: true, detail: { replayed: true } });
    } catch (thrown) {
      ctx.signal.throwIfAborted();
      const error = toErrandError(thrown);
      const isSignedOut = !steps.slice(at).some((step) => step.signs_in) && (await ctx.browser?.showsSignIn());
      if (!isSignedOut && (await pageHasChanged(error, this.recording, this.values, ctx.browser)))
        return { ...this.#mismatch(at, error.message), done: at, error };
      throw withMessage(error, `${this.#name(at)} failed: ${error.message}`);
    }
    if (ctx.counters.caughtFailures > caughtFailures)
      throw new ErrandError("failed", `${this.#name(at)} failed: ${result.value}`);
    // In the operator's flow files, every program adds to the answer.
    const isAnswer = tool === RUN_TOOL && (!next || this.actor === "script");
    if (result.traits?.reports || isAnswer || tool === READ_TOOL) this.#reports.push(result.value);
    try {
      requireDialogAnswered(ctx, result, next);
    } catch (error) {
      return this.#mismatch(at, toErrandError(error).message);
    }
    if (ctx.browser?.page?.dialog) return undefined;
    // What is typed may be saved a moment later, so those writes are looked for at the end.
    if (!result.traits?.typedArg || result.traits.navigates) {
      if (this.#compareWrites(at).missing.length > 0) await this.finishWork();
      const stop = this.#checkWrites(at);
      if (stop) return stop;
    }
    await this.#checkText(at, result);
    return await this.#checkPage(at);
  }

  #compareWrites(upTo: number): ReturnType<typeof compareWrites> {
    const { steps, recording } = this;
    if (!steps.some(({ expect }) => expect?.writes)) return { missing: [] };
    const skipped = recording.steps.map((step) => step.skipped);
    const expectedOf = (some: FlowStep[]) =>
      some.flatMap((step) => (skipped.includes(step) || mayVary(step) ? [] : (step.expect?.writes ?? [])));
    const free = recording.steps.filter(mayVary).flatMap((step) => recording.kept(step));
    const sent = recording.kept().filter((write) => !free.includes(write));
    const { missing, problem } = compareWrites(expectedOf(steps), sent, this.values);
    const due = expectedOf(steps.slice(0, upTo + 1));
    return { missing: missing.filter((write) => due.includes(write)), problem };
  }

  /** The writes of the whole flow that have not been sent. */
  get writesLeft(): number {
    return this.#compareWrites(this.steps.length).missing.length;
  }

  /** A wrong write fails the run, since it cannot be undone. A missing write can still be repaired by the model. */
  #checkWrites(at: number): Stop | undefined {
    const { missing, problem } = this.#compareWrites(at);
    if (problem) throw new ErrandError("failed", `${this.#name(at)} was done, but ${problem}.`);
    return (
      missing[0] &&
      this.#mismatch(at, `it did not send ${describeWrite(missing[0])}, as it did when the flow was saved.`)
    );
  }

  /** Checks that the expected text appears. It may be missing if the site has confirmed the write with a message. */
  async #checkText(at: number, { page }: ToolResult): Promise<void> {
    const { ctx, recording } = this;
    const step = this.steps[at] as FlowStep;
    const { expect = {} } = step;
    if (!expect.text && !expect.seen) return;
    for (const deadline = performance.now() + TEXT_WAIT_MS; ; await sleep(TEXT_POLL_MS, ctx.signal)) {
      const { alerts, lines } = newText(this.#textBefore, await ctx.browser?.visibleText(), page?.events ?? []);
      const shown = [...new Set([...alerts, ...lines])].map(ctx.secrets.mask);
      const missing = missingText(expect, shown, this.values);
      if (!missing) {
        const { seen = [], ...rest } = expect;
        const text = seen.filter((pattern) => shown.some((line) => fitsText(pattern, line)));
        if (expect.text) ctx.browser?.confirmOutcome();
        else if (text.length > 0) this.steps[at] = { ...step, expect: { ...rest, text } };
        return;
      }
      if (expect.writes && recording.kept(recording.steps.at(-1)).some((it) => it.outcome === "accepted" && it.message))
        return;
      if (performance.now() < deadline) continue;
      const instead = shown.length > 0 ? JSON.stringify(clip(shown.join(" | "), QUOTED_CHARS)) : "nothing new";
      const problem = `the page did not then show "${missing}", as it did when the flow was saved. It showed ${instead}.`;
      throw new ErrandError("failed", `${this.#name(at)} was done, but ${problem}`);
    }
  }

  async #checkPage(at: number): Promise<Stop | undefined> {
    const { url, title } = this.steps[at]?.expect ?? {};
    const page = this.ctx.browser?.page?.url ?? "no page";
    if (url && !fitsAddress(url, page)) return this.#mismatch(at, `it led to ${pageOf(page)}, not to ${url}.`);
    const shown = this.recording.steps.at(-1)?.title ?? "";
    return title && !fitsText(title, shown)
      ? this.#mismatch(at, `it led to the title "${shown}", not "${title}".`)
      : undefined;
  }

  #mismatch(at: number, cause: string): Stop {
    return { done: at + 1, why: `${this.#name(at)} no longer fits the page: ${cause.split("\n", 1)[0]}`, learn: true };
  }

  /** Names what a step acts on, and not what it types, which may be a caller's password. */
  #name(at: number): string {
    const { tool, args } = this.steps[at] as FlowStep;
    const subject = args.target ?? args.url ?? args.key ?? (tool === "browser.wait" ? args.text : undefined);
    return `Step ${at + 1} (${[tool, subject && fillText(String(subject), this.values)].filter(Boolean).join(" ")})`;
  }
}

/** Copies an error with a new message. It keeps the page, which a batch reads to classify the failure. */
export function withMessage(error: ErrandError, message: string): ErrandError {
  return error instanceof PageError
    ? new PageError(message, error.page, error.kind)
    : new ErrandError(error.kind, message, { cause: error });
}
