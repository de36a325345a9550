import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { browserTools } from "../browser/tools/index.ts";
import { ErrandError, invalid, messageOf } from "../core/error.ts";
import { textOf } from "../core/message.ts";
import { record } from "../runners/flow/record.ts";
import { sourceOf } from "../runners/flow/source.ts";
import type { Settings } from "../settings.ts";
import { readStoredTask } from "../store/sqlite.ts";

/** `errand flow save`: writes the task's actions to `out`, or else to NAME.ts in the current folder. */
export async function saveFlow(settings: Settings, taskId: string, name: string, out = `${name}.ts`): Promise<void> {
  if (
    !/^[a-z][\w-]*(\.[a-z][\w-]*)*$/i.test(name) ||
    name.length > 59 ||
    /^(browser|errand|files|shell)\./.test(name)
  ) {
    throw invalid(`${JSON.stringify(name)} cannot name a flow. Use a name of your own, such as shop.order.`);
  }
  const found = readStoredTask(settings.dataDir, taskId);
  if (!found) {
    throw new ErrandError(
      "not-found",
      `There is no task ${taskId} in ${settings.dataDir}. Set ERRAND_DATA_DIR as the server has it.`,
    );
  }
  const { task, events } = found;
  if (task.state !== "succeeded") {
    throw invalid(`Task ${taskId} is ${task.state}; only a task that succeeded can be saved as a flow.`);
  }
  const recording = record(textOf(task.history[0]?.parts ?? []), events, browserTools(settings));
  const tool = name.includes(".") ? name : `flow.${name}`;
  const path = resolve(out);
  await writeFile(path, sourceOf(tool, recording), { flag: "wx" }).catch((error) => {
    const cause =
      error.code === "EEXIST" ? "it exists already. Remove it, or choose another with --out" : messageOf(error);
    throw invalid(`${path} was not written: ${cause}.`);
  });
  const parameters = recording.parameters.map((parameter) => parameter.name).join(", ");
  console.error(`Saved ${tool}(${parameters}). Read the file, then add it to ERRAND_TOOLS.`);
  if (recording.leftOut.length > 0) {
    console.error(`A flow holds only browser actions; these calls were left out: ${recording.leftOut.join(", ")}.`);
  }
  console.log(path);
}
