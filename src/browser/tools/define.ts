import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import type { PageResult } from "../../core/page.ts";
import type { RegisteredTool, ToolContext, ToolTraits } from "../../core/tool.ts";

interface Definition<Properties extends TProperties>
  extends Pick<RegisteredTool, "description" | "needs" | "readOnly" | "actors" | "openedBy"> {
  traits: ToolTraits;
  args: Properties;
  handler(args: Static<TObject<Properties>>, ctx: ToolContext): Promise<PageResult>;
}

/** The traits of a tool that acts on the page as it is, and shows what came of it. */
export const ACTS: ToolTraits = { returnsSnapshot: true, replayable: true };
export const NAVIGATES: ToolTraits = { ...ACTS, navigates: true, anyPage: true };

export function browserTool<Properties extends TProperties>(
  name: string,
  { args, ...rest }: Definition<Properties>,
): RegisteredTool {
  return {
    name: `browser.${name}`,
    source: "builtin",
    input: Type.Object(args, { additionalProperties: false }),
    ...rest,
  };
}
