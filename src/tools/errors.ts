import { ErrandError, INTERNAL_ERROR, messageOf } from "../core/error.ts";
import { maskPage, PageError } from "../core/page.ts";
import type { RunContext } from "../core/tool.ts";

type ErrorScope = Pick<RunContext, "secrets" | "log" | "taskId">;

/** A thrown value as a caller may see it. An unexpected one is logged with its stack, and shown as `shown`. */
export function maskError({ secrets, log, taskId }: ErrorScope, thrown: unknown, shown = INTERNAL_ERROR): ErrandError {
  if (thrown instanceof ErrandError) {
    const message = secrets.mask(thrown.message);
    if (thrown instanceof PageError) return new PageError(message, maskPage(secrets, thrown.page), thrown.kind);
    return message === thrown.message ? thrown : new ErrandError(thrown.kind, message);
  }
  const stack = thrown instanceof Error && thrown.stack ? secrets.mask(thrown.stack) : undefined;
  log.error({ task: taskId, reason: secrets.mask(messageOf(thrown)), stack }, "A tool or runner threw");
  return new ErrandError("internal", secrets.mask(shown), { cause: thrown });
}

/** The operator's tools, script and runner fail by throwing, so their errors' messages are meant for the caller. */
export function showingErrors<Input, Scope extends RunContext>(run: (input: Input, ctx: Scope) => unknown) {
  return async (input: Input, ctx: Scope): Promise<unknown> => {
    try {
      return await run(input, ctx);
    } catch (thrown) {
      throw ctx.signal.aborted ? ctx.signal.reason : maskError(ctx, thrown, messageOf(thrown));
    }
  };
}
