import type { JsonSchema } from "./schema.ts";
import type { RunContext } from "./tool.ts";

/** What a task does once for its `args`, or for each of its rows: a tool's call, or a template. */
export interface Work {
  /** The arguments that it takes, to which a file's columns are matched. */
  input?: JsonSchema;
  /** True while it is still being learned, when rows must not run side by side. */
  readonly runsAlone?: boolean;
  run(ctx: RunContext, args: Record<string, unknown>): Promise<unknown>;
}
