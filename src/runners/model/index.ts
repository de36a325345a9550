import { ErrandError } from "../../core/error.ts";
import type { Runner } from "../../core/tool.ts";
import type { Environment } from "../../read-settings.ts";
import type { Settings } from "../../settings.ts";
import { runModel } from "./loop.ts";
import { FINISH, toolDefinition } from "./prompt.ts";
import { classifyFailure } from "./provider-errors.ts";
import { loadModel } from "./providers.ts";
import { type ModelRequest, streamReply } from "./stream.ts";

/** Throws at once for a model setting that cannot work. Makes no request. */
export async function createModelRunner(settings: Settings, env: Environment): Promise<Runner> {
  const model = await loadModel(settings, env);
  return (task, ctx) => runModel(model, settings.maxSteps, task, ctx);
}

/** Makes one small request. Gives a line to show, or throws with the cause and how to fix it. */
export async function checkModel(settings: Settings, env: Environment): Promise<string> {
  const model = await loadModel(settings, env);
  const request: ModelRequest = {
    prompt: [{ role: "user", content: [{ type: "text", text: 'Call finish with the answer "ok".' }] }],
    tools: [toolDefinition(FINISH.name, FINISH)],
    maxOutputTokens: 256,
  };
  try {
    await streamReply(model, request, AbortSignal.timeout(60_000));
    return `${model.name} answers`;
  } catch (error) {
    const { kind, message } = classifyFailure(error, model, false);
    const unreachable = `${model.name} did not answer (${message}). Check ERRAND_MODEL_BASE_URL and the network.`;
    throw new ErrandError("failed", kind === "permanent" ? message : unreachable);
  }
}
