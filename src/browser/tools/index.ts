import type { RegisteredTool } from "../../core/tool.ts";
import type { Settings } from "../../settings.ts";
import { actTools } from "./act.ts";
import { browseTools } from "./browse.ts";
import { debugTools } from "./debug.ts";
import { downloadTool } from "./download.ts";
import { evaluateTool } from "./evaluate.ts";
import { extractTool } from "./extract.ts";
import { pdfTool } from "./pdf.ts";
import { readTool } from "./read.ts";
import { screenshotTool } from "./screenshot.ts";
import { tableTool } from "./table.ts";
import { tabsTool } from "./tabs.ts";

export function browserTools(settings: Pick<Settings, "policyAllowEvaluate" | "modelDebugTools">): RegisteredTool[] {
  return [
    ...browseTools,
    ...actTools,
    tabsTool,
    readTool,
    tableTool,
    extractTool,
    screenshotTool,
    pdfTool,
    downloadTool,
    evaluateTool(settings.policyAllowEvaluate),
    ...debugTools(settings.modelDebugTools),
  ];
}
