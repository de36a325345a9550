import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import type { RegisteredTool, ToolContext } from "../../core/tool.ts";

interface Definition<Properties extends TProperties>
  extends Pick<RegisteredTool, "description" | "needs" | "readOnly" | "actors" | "openedBy"> {
  args: Properties;
  handler(args: Static<TObject<Properties>>, ctx: ToolContext): unknown;
}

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
