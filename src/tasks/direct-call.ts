import { ErrandError, type ErrorKind } from "../core/error.ts";
import { fileNamesIn, type Message, type Part, partOf } from "../core/message.ts";
import { resolveOptions } from "../core/options.ts";
import type { DirectCall, OnProgress, ToolReply } from "../core/service.ts";
import { maskError } from "../tools/errors.ts";
import type { Context } from "./context.ts";
import type { WorkerDeps } from "./deps.ts";
import { saveInputFiles } from "./input-files.ts";
import { createRunContext } from "./run-context.ts";
import type { TurnHandle } from "./turn-handle.ts";

/** The class of an error that the tool threw itself, else its kind: `not-found` is `NotFoundError`. */
function typeName({ kind, cause }: ErrandError): string {
  if (kind === "internal" && cause instanceof Error)
    return cause.name === "Error" ? cause.constructor.name : cause.name;
  return `${kind.replace(/(?:^|-)(\w)/g, (_, letter) => letter.toUpperCase())}Error`;
}

function cannotAsk(question: string): Promise<never> {
  const advice = "A direct tool call cannot wait for an answer; send the work as a task.";
  return Promise.reject(new ErrandError("unsupported", `The tool asks: ${question} ${advice}`));
}

async function resultOf(
  deps: WorkerDeps,
  turn: TurnHandle<Context>,
  call: DirectCall,
  onProgress?: OnProgress,
): Promise<{ parts: Part[]; ok: boolean }> {
  const { name, args, message } = call;
  const options = resolveOptions(deps, call.options ?? {});
  await turn.start(options.wallClockSecs);
  const { context, signal } = turn;
  const { policy } = options;
  await context.configure(options);
  const workspace = context.callWorkspace;
  const saved = await saveInputFiles(message, { workspace, egress: deps.egress, policy, signal });
  const filesBefore = workspace.saved.length;
  const published: Part[] = [];
  const ctx = createRunContext(deps, {
    turn,
    options,
    workspace,
    span: deps.telemetry?.callerSpan(options.origin?.traceContext),
    message: saved,
    history: context.history,
    pagesReloaded: context.beginBrowser(options, { workspace, signal, approve: cannotAsk }),
    ask: cannotAsk,
    sideEffect: async () => {},
    record(change) {
      if (change.type === "progress") onProgress?.(change.text);
      if (change.type === "artifact") published.push(...change.artifact.parts);
    },
  });
  const { value, mediaType, ok } = await ctx
    .invoke(name, args, { actor: "caller" })
    .finally(() => context.browser?.end());
  // Read only now, since a download may finish as the turn ends.
  const files = workspace.saved.slice(filesBefore);
  if (files.length > 0) await deps.store.files.keep(workspace, fileNamesIn(files));
  return { parts: [partOf(value, mediaType), ...published, ...files], ok };
}

/** Calls one tool as a turn of its context. Nothing is journaled: the reply is all that the caller is promised. */
export async function runDirectCall(
  deps: WorkerDeps,
  turn: TurnHandle<Context>,
  call: DirectCall,
  onProgress?: OnProgress,
): Promise<ToolReply> {
  const { owner: caller, contextId } = turn.context;
  const started = Date.now();
  const reply = (parts: Part[], errorKind?: ErrorKind): Message => {
    const about = { tool: call.name.slice(0, 100), caller, context: contextId, errorKind, ms: Date.now() - started };
    deps.log.info(about, errorKind ? "A direct tool call failed" : "A direct tool call succeeded");
    return { id: crypto.randomUUID(), role: "agent", contextId, parts, metadata: errorKind && { failed: true } };
  };
  try {
    const { parts, ok } = await resultOf(deps, turn, call, onProgress);
    return { message: reply(parts, ok ? undefined : "failed") };
  } catch (thrown) {
    const error = maskError({ log: deps.log, secrets: turn.context.secrets }, thrown);
    return {
      message: reply([partOf({ error: error.message, type: typeName(error) })], error.kind),
      error: error.message,
    };
  }
}
