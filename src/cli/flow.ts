import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { browserTools } from "../browser/tools/index.ts";
import { ErrandError, invalid, messageOf } from "../core/error.ts";
import { checkFlowName, type Flow, parametersOf } from "../core/flow.ts";
import { flowOfTask, REPLAY_TOOL } from "../runners/flow/index.ts";
import type { Settings } from "../settings.ts";
import { readStoredTask } from "../store/sqlite.ts";

/** `errand flow save`: writes the task's actions to `out`, or else to NAME.ts in the current folder. */
export async function saveFlow(settings: Settings, taskId: string, name: string, out = `${name}.ts`): Promise<void> {
  checkFlowName(name);
  const found = readStoredTask(settings.dataDir, taskId);
  if (!found) {
    throw new ErrandError(
      "not-found",
      `There is no task ${taskId} in ${settings.dataDir}. Set ERRAND_DATA_DIR as the server has it.`,
    );
  }
  const { flow, leftOut } = flowOfTask(found.task, found.events, browserTools(settings));
  const tool = name.includes(".") ? name : `flow.${name}`;
  const path = resolve(out);
  await writeFile(path, moduleOf(tool, flow), { flag: "wx" }).catch((error) => {
    const cause =
      error.code === "EEXIST" ? "it exists already. Remove it, or choose another with --out" : messageOf(error);
    throw invalid(`${path} was not written: ${cause}.`);
  });
  const parameters = parametersOf(flow).join(", ");
  console.error(`Saved ${tool}(${parameters}). Read the file, then add it to ERRAND_TOOLS.`);
  if (leftOut.length > 0) {
    console.error(
      `A flow holds only browser actions; these calls were left out, or to the model: ${leftOut.join(", ")}.`,
    );
  }
  console.log(path);
}

/** The flow as JSON, inside a module for TOOLS. The description is public, so it holds nothing that the caller wrote. */
function moduleOf(name: string, flow: Flow): string {
  const required = parametersOf(flow);
  const properties = Object.fromEntries(required.map((parameter) => [parameter, { type: "string" }]));
  // Targets are easier to read and edit in single quotes.
  const json = JSON.stringify(flow, null, 2).replace(/"(?:[^"\\]|\\.)*"/g, (text) =>
    text.includes('\\"') && !text.includes("'") ? `'${text.slice(1, -1).replace(/\\(")|(\\.)/g, "$1$2")}'` : text,
  );
  return `// A saved flow: edit it freely. Each {{name}} is filled from the arguments, and each expect is checked.
const flow = ${json};

export const tools = [
  {
    name: "${name}",
    description: "Replays the saved flow ${name}, and returns what the page then shows.",
    input: ${JSON.stringify({ type: "object", properties, required, additionalProperties: false })},
    handler: (values, ctx) => ctx.call("${REPLAY_TOOL}", { goal: flow.task, steps: flow.steps, values }),
  },
];
`;
}
