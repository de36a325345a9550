import type { Runner } from "../../core/tool.ts";
import type { Environment } from "../../read-settings.ts";
import type { Settings } from "../../settings.ts";
import { runModel } from "./loop.ts";
import { loadModel } from "./provider/model.ts";

/** Throws at once for a model setting that cannot work. Makes no request. */
export async function createModelRunner(settings: Settings, env: Environment): Promise<Runner> {
  const model = await loadModel(settings, env);
  return (task, ctx) => runModel(model, settings, task, ctx);
}
