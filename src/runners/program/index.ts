import { Type } from "@sinclair/typebox";
import { ErrandError, toErrandError } from "../../core/error.ts";
import { isFailure, PageError } from "../../core/page.ts";
import { clip, dialogText, failureText } from "../../core/page-text.ts";
import type { RegisteredTool, ToolContext, ToolResult } from "../../core/tool.ts";
import type { CallReply, Program, ProgramCall, ProgramEnd } from "./protocol.ts";

export const RUN_TOOL = "errand.run";
const LISTED_CALLS = 8;

export function programTool(maxActions: number): RegisteredTool<Program> {
  return {
    name: RUN_TOOL,
    description:
      "Run JavaScript that returns a value and calls tools, as in (await browser.snapshot()).text or .controls[0].{ref,name,line}. No DOM or timers.",
    input: Type.Object(
      { code: Type.String({ maxLength: 1_000_000 }), input: Type.Optional(Type.Object({})) },
      { additionalProperties: false },
    ),
    source: "builtin",
    needs: "browse",
    // Each call that it makes declares its own side effects.
    readOnly: true,
    handler: (program, ctx) => new ProgramRun(ctx, maxActions).run(program),
  };
}

/** One program, whose calls are made with its author's rights. */
class ProgramRun {
  /** A line for each call. */
  readonly #history: string[] = [];
  /** The actions that failed after the page took them, which the program may have caught and passed over. */
  readonly #failures: string[] = [];
  #usedPage = false;

  constructor(
    private readonly ctx: ToolContext,
    private readonly maxActions: number,
  ) {}

  async run({ code, input }: Program): Promise<unknown> {
    const ctx = this.ctx;
    const [{ Sandbox }, offered] = await Promise.all([import("./sandbox.ts"), ctx.tools(ctx.actor)]);
    const tools = offered.map(({ name }) => name).filter((name) => name !== RUN_TOOL);
    using sandbox = new Sandbox();
    const spent = ctx.actor === "model" ? ctx.counters : { actions: 0 };
    let next = await sandbox.send({ type: "run", code, tools, input }, ctx.signal);
    while (next.type === "call" && tools.includes(next.name) && spent.actions < this.maxActions) {
      spent.actions += 1;
      next = await sandbox.send({ type: "reply", json: JSON.stringify(await this.#call(next)) }, ctx.signal);
    }
    // Its author has not seen the pages that it saw, so cannot be told changes against them.
    if (this.#usedPage) ctx.browser?.forgetSnapshot();
    // A model is told of the dialog with the result, and can still answer it.
    const dialog = this.#usedPage ? ctx.browser?.page?.dialog : undefined;
    if (next.type === "returned" && dialog && ctx.actor !== "model") {
      next = { type: "threw", message: `It returned too early. ${dialogText(dialog)}`, log: next.log };
    }
    if (next.type === "returned") return this.#result(next, dialog && dialogText(dialog));
    if (next.type === "threw") {
      // QuickJS does not say which name was at fault.
      const hint = /^TypeError: .*not a function/.test(next.message) ? `. The tools are: ${tools.join(", ")}.` : "";
      throw await this.#failure({ ...next, message: next.message + hint });
    }
    const overLimit = `All ${this.maxActions} actions are spent (ERRAND_MAX_ACTIONS).`;
    const message = tools.includes(next.name) ? overLimit : "It called a tool that it was not given.";
    throw await this.#failure({ type: "threw", message, line: next.line });
  }

  #result({ value, log }: ProgramEnd & { type: "returned" }, openDialog: string | undefined): unknown {
    const result = value ?? (log || `The program made ${this.#history.length} calls, and returned nothing.`);
    const failures = this.#failures;
    for (const failure of failures) this.ctx.warn(`The program caught a failure at ${failure}`);
    if (this.ctx.actor !== "model" || (failures.length === 0 && !openDialog)) return result;
    // A model may not finish over a failure that it has not seen.
    this.ctx.counters.caughtFailures += failures.length;
    const lines = [
      failures.length > 0 && `It caught ${failures.length} failed actions:`,
      ...failures.slice(0, LISTED_CALLS),
      openDialog,
      "It returned:",
      typeof result === "string" ? result : JSON.stringify(result),
    ];
    return lines.filter(Boolean).join("\n");
  }

  async #call({ name, args, line }: ProgramCall): Promise<CallReply> {
    const { invoke, actor, signal } = this.ctx;
    const record = (text: string): void =>
      void this.#history.push(`${name}: ${clip(text.split("\n", 1)[0] ?? "", 160)}`);
    try {
      const result = await invoke(name, args, { actor, unattended: true, inProgram: true });
      this.#usedPage ||= result.page !== undefined;
      record(result.page?.summary || "done");
      if (result.page) this.ctx.counters.replyResults?.push({ writes: result.page.writes, events: result.page.events });
      return await this.#reply(result);
    } catch (thrown) {
      signal.throwIfAborted();
      const { kind, message } = toErrandError(thrown);
      const page = thrown instanceof PageError ? thrown.page : undefined;
      this.#usedPage ||= page !== undefined;
      const cause = page ? failureText({ ...page, snapshot: undefined, changes: undefined }) : message;
      record(`failed: ${cause}`);
      if (page?.events.some(isFailure)) this.#failures.push(`line ${line}: ${cause}`);
      return { error: cause, kind };
    }
  }

  async #reply({ value, page, mediaType }: ToolResult): Promise<CallReply> {
    if (page && !("value" in page)) return { value: { ...page, text: value }, page: true };
    if (!(value instanceof Uint8Array)) return { value };
    return { value: { file: (await this.ctx.workspace.save("result", value, mediaType)).filename } };
  }

  async #failure({ message, kind, line, log }: ProgramEnd & { type: "threw" }): Promise<ErrandError> {
    const { invoke, actor, signal } = this.ctx;
    const count = this.#history.length;
    const which = count > LISTED_CALLS ? `; the last ${LISTED_CALLS}` : "";
    const done =
      count === 0 ? ["It had made no call."] : [`It had made ${count} ${count === 1 ? "call" : "calls"}${which}:`];
    const page = this.#usedPage && invoke("browser.snapshot", {}, { actor, inProgram: true });
    const lines = [
      `The program failed${line ? ` at line ${line}` : ""}: ${clip(String(message), 4000)}`,
      ...done,
      ...this.#history.slice(-LISTED_CALLS),
      log && `It logged:\n${clip(String(log), 8000)}`,
      page &&
        (await page.then(
          ({ value }) => value,
          (error) => `The page cannot be shown: ${toErrandError(error).message}`,
        )),
    ];
    signal.throwIfAborted();
    return new ErrandError(kind === "forbidden" ? kind : "failed", lines.filter(Boolean).join("\n"));
  }
}
