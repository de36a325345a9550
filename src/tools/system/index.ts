import type { RegisteredTool } from "../../core/tool.ts";
import type { Settings } from "../../settings.ts";
import { fileTools } from "./files.ts";
import { shellTool } from "./shell.ts";

/** Each names what it `needs`, so that policy decides who is offered it and who may call it. */
export function systemTools(settings: Pick<Settings, "wallClockSecs">): RegisteredTool[] {
  return [...fileTools, shellTool(settings.wallClockSecs)];
}
