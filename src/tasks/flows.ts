import { ErrandError, invalid } from "../core/error.ts";
import { ASK_STEP, checkFlowName, type Flow, MODEL_STEP, type StoredFlow } from "../core/flow.ts";
import { schemaMismatch } from "../core/schema.ts";
import type { FlowService, TaskService } from "../core/service.ts";
import { type Caller, isFinished } from "../core/task.ts";
import type { WorkerDeps } from "./deps.ts";

/** Checks what callers store as flows. */
export function flowService({ flows, jobs, registry, policy }: WorkerDeps, tasks: TaskService): FlowService {
  const notFound = (name: string): ErrandError =>
    new ErrandError("not-found", `You have no flow ${JSON.stringify(name.slice(0, 100))}, or not that version of it.`);
  const tools = () => registry.offered("script", policy).concat(registry.offered("caller", policy));

  async function save(caller: Caller, name: string, flow: Flow): Promise<StoredFlow> {
    const known = tools();
    if (known.some((tool) => tool.name === checkFlowName(name, "name")))
      throw invalid(`${name} is one of the server's tools.`, "name");
    for (const [at, { tool: wanted, args }] of flow.steps.entries()) {
      if (wanted === MODEL_STEP || (wanted === ASK_STEP && typeof args.question === "string")) continue;
      const tool = known.find((it) => it.name === wanted && (it.traits || it.name === "errand.run"));
      const problem = tool
        ? schemaMismatch(tool.input ?? {}, args)
        : "A step is a browser tool, errand.run, ask with a question, or model.";
      if (problem) throw invalid(`Step ${at + 1} (${wanted.slice(0, 100)}) cannot run. ${problem}`, `steps.${at}`);
    }
    return await flows.save(caller, name, flow);
  }

  return {
    save,
    list: (caller) => flows.list(caller),
    async get(caller, name, version) {
      const flow = await flows.get(caller, name, version);
      if (!flow) throw notFound(name);
      return flow;
    },
    async saveTask(caller, name, taskId) {
      const task = await tasks.get(caller, taskId);
      const events = isFinished(task.state)
        ? await Array.fromAsync(tasks.events(task, 0, new AbortController().signal))
        : [];
      return await save(caller, name, jobs.flowOf(task, events, tools()));
    },
    async delete(caller, name) {
      if (!(await flows.delete(caller, name))) throw notFound(name);
    },
  };
}
