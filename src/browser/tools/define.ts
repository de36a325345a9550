import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { isFailure, type PageResult } from "../../core/page.ts";
import type { RegisteredTool, ToolContext, ToolTraits } from "../../core/tool.ts";
import { isDisconnected } from "../cdp-errors.ts";
import { SiteGuard } from "../guard/sites.ts";
import { sessionOf } from "../host/session-of.ts";

export interface BrowserToolContext extends ToolContext {
  readonly tool?: RegisteredTool;
  readonly args?: Record<string, unknown>;
  readonly sites?: SiteGuard;
}

interface Definition<Properties extends TProperties>
  extends Pick<RegisteredTool, "description" | "needs" | "readOnly" | "actors" | "openedBy"> {
  traits: ToolTraits;
  args: Properties;
  handler(args: Static<TObject<Properties>>, ctx: BrowserToolContext): Promise<PageResult>;
}

/** The traits of a tool that acts on the page as it is, and shows what came of it. */
export const ACTS: ToolTraits = { returnsSnapshot: true, replayable: true };
export const NAVIGATES: ToolTraits = { ...ACTS, navigates: true, anyPage: true };

/** Chromium can stop under any command, such as those that open a context. That is expected, and worth a retry. */
function explainClosed(error: unknown): never {
  if (!isDisconnected(error)) throw error;
  throw new ErrandError("unavailable", "The page closed or Chromium stopped during this step. Try again.");
}

export function browserTool<Properties extends TProperties>(
  name: string,
  { args, handler, ...rest }: Definition<Properties>,
): RegisteredTool {
  const tool: RegisteredTool = {
    name: `browser.${name}`,
    source: "builtin",
    input: Type.Object(args, { additionalProperties: false }),
    ...rest,
    async handler(given, ctx): Promise<PageResult> {
      const session = sessionOf(ctx);
      if (session.context) session.context.ledger.holdsDoubts = Boolean(ctx.unattended);
      const sites = new SiteGuard(ctx);
      const checked = await sites.checkArguments(given, tool.traits?.typedArg);
      const result = await handler(checked, Object.assign(ctx, { tool, args: checked, sites }))
        .catch(explainClosed)
        .finally(() => sites.finish());
      // A result with no text leaves the events for the next, but nothing may hide a failure.
      const untold =
        "value" in result && ctx.unattended
          ? session.takeEvents((event) => isFailure(event) || event.type === "request-pending")
          : [];
      return { ...result, events: [...result.events, ...untold], writes: session.takeWrites() };
    },
  };
  return tool;
}
