import type { RegisteredTool } from "../../core/tool.ts";
import type { Settings } from "../../settings.ts";
import { actTools } from "./act.ts";
import { browseTools } from "./browse.ts";
import { evaluateTool } from "./evaluate.ts";

export function browserTools(settings: Pick<Settings, "policyAllowEvaluate">): RegisteredTool[] {
  return [...browseTools, ...actTools, evaluateTool(settings.policyAllowEvaluate)];
}
