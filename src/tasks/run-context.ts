import { ErrandError } from "../core/error.ts";
import type { TaskChange } from "../core/event.ts";
import { asJson, type Message, type Turn } from "../core/message.ts";
import { maskValue } from "../core/secrets.ts";
import type { Counters, RunContext, ToolContext } from "../core/tool.ts";
import type { Workspace } from "../core/workspace.ts";
import { type CallScope, callTool, type StepRecorder } from "../tools/call.ts";
import type { Context } from "./context.ts";
import type { WorkerDeps } from "./deps.ts";
import { checkedArtifact } from "./published-artifact.ts";
import type { TurnHandle } from "./turn-handle.ts";

/** What differs between a task and a direct tool call. */
export interface TurnSetup extends Pick<RunContext, "taskId" | "span" | "options" | "ask" | "sideEffect"> {
  turn: TurnHandle<Context>;
  /** For a part of the turn that can end by itself. */
  signal?: AbortSignal;
  message: Message;
  history: readonly Turn[];
  workspace: Workspace;
  pagesReloaded: boolean;
  /** Absent where no steps are kept. */
  steps?: StepRecorder;
  record(change: TaskChange): void;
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
  const { turn, options, workspace, record, signal = turn.signal } = setup;
  const { context } = turn;
  const { secrets } = context;
  const report = (change: TaskChange): void => record(maskValue(secrets, change));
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
    browser: context.browser,
    memory: context.memory,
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
    ask: (question, kind) => setup.ask(secrets.mask(String(question)), kind),
    tools: (actor) => registry.ready.then(() => registry.offered(actor, options.policy)),
    invoke: async (name, args, how) =>
      callTool(registry, ctx, {
        name,
        // A script can pass anything, and the step goes into the journal.
        args: how.actor === "script" ? asJson(args) : args,
        ...how,
        steps: setup.steps,
        contextFor: (facts) => createRunContext(deps, setup, facts, counters),
      }),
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
