import type { Approval } from "../core/approval.ts";
import type { BrowserSession } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import type { Step, TaskChange } from "../core/event.ts";
import { asJson, type Message, type Turn } from "../core/message.ts";
import type { Write } from "../core/receipt.ts";
import { maskValue } from "../core/secrets.ts";
import type { CallHook, Counters, RegisteredTool, RunContext, ToolContext, ToolResult } from "../core/tool.ts";
import type { Workspace } from "../core/workspace.ts";
import { type CallScope, callTool, type StepRecorder } from "../tools/call.ts";
import { shownTextHook } from "../tools/shown-text.ts";
import type { Context } from "./context.ts";
import type { WorkerDeps } from "./deps.ts";
import { checkedArtifact } from "./published-artifact.ts";
import type { TurnHandle } from "./turn-handle.ts";

export type QuestionKind = { auth?: boolean; approval?: Approval };

/** What differs between a task and a direct tool call. */
export interface TurnSetup extends Pick<RunContext, "taskId" | "span" | "options" | "sideEffect"> {
  /** The answer to an approval is a `Verdict`. */
  ask(question: string, kind?: QuestionKind): Promise<string>;
  turn: TurnHandle<Context>;
  /** A row has these of its own, in place of the context's. */
  browser?: BrowserSession;
  memory?: Map<string, unknown>;
  message: Message;
  history: readonly Turn[];
  workspace: Workspace;
  pagesReloaded: boolean;
  /** Absent where no steps are kept. */
  steps?: StepRecorder;
  hooks?: readonly CallHook[];
  record(change: TaskChange): void;
  onStep?(step: Step): void;
  aroundCall?(tool: RegisteredTool, call: () => Promise<ToolResult>): Promise<ToolResult>;
}

/** Starts the turn's use of its browser. True if the pages were closed since the last. */
export function beginBrowser({ turn, options, workspace, browser, record, ask }: TurnSetup): boolean {
  const { context, signal } = turn;
  const progress = (text: string): void => record({ type: "progress", text: context.secrets.mask(text) });
  const onWrite = (write: Write): void => record({ type: "write", write });
  const onWarning = (text: string): void => record({ type: "warning", text });
  const approve = async (question: string, approval: Approval): Promise<boolean> =>
    /^(yes|all)$/.test(await ask(question, { approval }));
  return context.beginBrowser(options, { workspace, signal, progress, onWrite, onWarning, approve }, browser);
}

function observed(steps: StepRecorder, onStep: (step: Step) => void): StepRecorder {
  return {
    start(tool, args) {
      const started = steps.start(tool, args);
      const end: typeof started.end = (step, usedPage) => {
        onStep(step);
        return started.end(step, usedPage);
      };
      return { ...started, end };
    },
  };
}

const OUTSIDE_A_CALL: CallScope = { actor: "script", note: () => {} };

/** The `ctx` of a turn, or of one call in it. Its members are closures, so that a script may take them apart. */
export function createRunContext(
  deps: WorkerDeps,
  setup: TurnSetup,
  call = OUTSIDE_A_CALL,
  counters: Counters = { replies: 0, actions: 0, tokens: 0, caughtFailures: 0 },
): ToolContext {
  const { registry, checkLease } = deps;
  const { turn, options, workspace, record, steps, onStep, aroundCall } = setup;
  const { context, signal } = turn;
  const { secrets } = context;
  const report = (change: TaskChange): void => record(maskValue(secrets, change));
  const { hooks = [] } = setup;
  // No flow is saved from a batch that names none.
  const mayBecomeFlow = setup.steps && (options.toolCall !== "each" || options.flow);
  const ctx: ToolContext = {
    actor: call.actor,
    quiet: call.quiet,
    unattended: call.unattended,
    step: call.step,
    note: call.note,
    span: call.span ?? setup.span,
    owner: context.owner,
    contextId: context.contextId,
    taskId: setup.taskId,
    message: setup.message,
    history: setup.history,
    pagesReloaded: setup.pagesReloaded,
    outputSchema: options.outputSchema,
    policy: options.policy,
    options,
    log: deps.log,
    counters,
    browser: setup.browser ?? context.browser,
    memory: setup.memory ?? context.memory,
    signal,
    secrets,
    workspace,
    get workspaceDir() {
      return workspace.ensure();
    },
    async sideEffect(kind) {
      await setup.sideEffect(kind);
      checkLease?.();
      signal.throwIfAborted();
    },
    ask: (question, kind) => setup.ask(secrets.mask(String(question)), { auth: kind?.auth }),
    tools: (actor) => registry.ready.then(() => registry.offeredTo(context.owner, actor, options.policy)),
    withHook: (hook) => createRunContext(deps, { ...setup, hooks: [...hooks, hook] }, call, counters),
    async invoke(name, args, how) {
      const run = (): Promise<ToolResult> =>
        callTool(registry, ctx, {
          name,
          // A script can pass anything, and the step goes into the journal.
          args: how.actor === "script" ? asJson(args) : args,
          ...how,
          steps: steps && onStep ? observed(steps, onStep) : steps,
          hooks: mayBecomeFlow && !how.inProgram ? [shownTextHook(ctx), ...hooks] : hooks,
          contextFor: (facts) => createRunContext(deps, setup, facts, counters),
        });
      const tool =
        aroundCall && (await registry.find(name, how.actor, options.policy, context.owner).catch(() => undefined));
      return await (tool ? aroundCall(tool, run) : run());
    },
    call: async (name, args) => (await ctx.invoke(name, args, { actor: "script" })).value,
    progress: (text) => report({ type: "progress", text: String(text) }),
    emit: (text) => report({ type: "progress", text: String(text), emitted: true }),
    warn: (text) => report({ type: "warning", text }),
    recordModelCall: (call) => report({ type: "model-call", call }),
    timeLeftMs: () => turn.timeLeftMs(),
    publish: ({ id = crypto.randomUUID(), append = false, lastChunk = true, ...artifact }) =>
      report({ type: "artifact", artifact: checkedArtifact({ id, ...artifact }), append, lastChunk }),
    async saveFile(name, content, mediaType) {
      signal.throwIfAborted();
      return (await workspace.save(name, content, mediaType)).filename;
    },
    reject(reason) {
      throw new ErrandError("rejected", reason);
    },
  };
  return ctx;
}
