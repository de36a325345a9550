import { ErrandError } from "../core/error.ts";
import { fileNamesIn, type Part, partOf } from "../core/message.ts";
import type { DirectCall, ToolReply } from "../core/service.ts";
import { maskError } from "../tools/call.ts";
import { landFiles } from "./input-files.ts";
import type { WorkerParts } from "./parts.ts";
import { createRunContext } from "./run-context.ts";
import { termsOf } from "./terms.ts";
import type { Ticket } from "./ticket.ts";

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

async function replyParts(parts: WorkerParts, ticket: Ticket, { name, args, message }: DirectCall): Promise<Part[]> {
  const terms = termsOf(parts, {});
  await ticket.start(terms.wallClockSecs);
  const { context, signal } = ticket;
  const { policy } = terms;
  const workspace = context.callWorkspace;
  const landed = await landFiles(message, { workspace, egress: parts.egress, policy, signal });
  const filesBefore = workspace.saved.length;
  const published: Part[] = [];
  const ctx = createRunContext(parts, {
    ticket,
    terms,
    workspace,
    message: landed,
    history: context.history,
    pagesReloaded: context.browser?.begin({ policy, workspace, signal }).reloaded ?? false,
    ask: cannotAsk,
    sideEffect: async () => {},
    record(change) {
      if (change.type === "artifact") published.push(...change.artifact.parts);
    },
  });
  const { value, mediaType } = await ctx.invoke(name, args, { actor: "caller" }).finally(() => context.browser?.end());
  // Read only now, since a download may finish as the turn ends.
  const files = workspace.saved.slice(filesBefore);
  if (files.length > 0) await parts.store.files.keep(workspace, fileNamesIn(files));
  return [partOf(value, mediaType), ...published, ...files];
}

/** Calls one tool as a turn of its context. Nothing is journaled: the reply is all that the caller is promised. */
export async function runDirectCall(parts: WorkerParts, ticket: Ticket, call: DirectCall): Promise<ToolReply> {
  const reply = (content: Part[], failed: boolean): ToolReply => ({
    message: { id: crypto.randomUUID(), role: "agent", contextId: ticket.context.contextId, parts: content },
    failed,
  });
  try {
    return reply(await replyParts(parts, ticket, call), false);
  } catch (thrown) {
    const error = maskError(parts.secrets, thrown);
    return reply([partOf({ error: error.message, type: typeName(error) })], true);
  }
}
