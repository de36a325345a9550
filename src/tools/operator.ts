import { readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ErrandError } from "../core/error.ts";
import { schemaError } from "../core/schema.ts";
import type { RegisteredTool, TaskContext, Tool, ToolInfo, ToolSource } from "../core/tool.ts";
import { showingErrors } from "./errors.ts";
import { importUserModule } from "./import-user-module.ts";
import { loadError } from "./load-failure.ts";

/** A host's own registry. It is listed afresh each time, so its tools may come and go. */
export interface HostRegistry {
  list(): readonly ToolInfo[];
  invoke(name: string, args: Record<string, unknown>, ctx: TaskContext): unknown;
}

const DOTTED_NAME = /^[a-z_][\w-]*(\.[\w-]+)+$/i;
const MODULE_FILE = /^(?!\.)(?!.*\.(d|test|spec)\.).*\.m?[jt]s$/i;

function problemIn(tool: Partial<Tool> | undefined): string | undefined {
  if (typeof tool?.name !== "string") return "needs a name";
  if (!DOTTED_NAME.test(tool.name)) return "needs a name with a dotted namespace, such as myapp.greet";
  if (typeof tool.handler !== "function") return "needs a handler function";
  if (typeof tool.description !== "string" || !tool.description.trim()) return "needs a description";
  if (tool.input !== undefined && typeof tool.input !== "object") return "needs a JSON Schema as its input";
  const misnamed = ["inputSchema", "input_schema", "parameters", "schema"].find((key) => key in tool);
  if (misnamed && !tool.input) return `needs its ${misnamed} under the name input`;
  const problem = tool.input && schemaError(tool.input);
  return problem && `has a bad input schema (${problem})`;
}

/** Checks the operator's tools; `origin` says in an error where they came from. */
export function operatorTools(tools: readonly Tool[], origin: string): RegisteredTool[] {
  return tools.map((tool, index) => {
    const problem = problemIn(tool);
    if (!problem)
      return { ...tool, source: "operator", handler: showingErrors((args, ctx) => tool.handler(args, ctx)) };
    throw new ErrandError("invalid", `${origin}: tool ${JSON.stringify(tool?.name ?? index + 1)} ${problem}.`);
  });
}

export function hostToolSource(registry: HostRegistry): ToolSource {
  const asTool = (info: ToolInfo): Tool => ({ ...info, handler: (args, ctx) => registry.invoke(info.name, args, ctx) });
  const checked = new WeakMap<ToolInfo, RegisteredTool[]>();
  const register = (info: ToolInfo): RegisteredTool[] => operatorTools([asTool(info)], "registry");
  const list = (): RegisteredTool[] => registry.list().flatMap((info) => checked.getOrInsertComputed(info, register));
  // A bad name stops start-up, as it does for any other tool.
  list();
  return { list };
}

async function loadFile(file: string, required: boolean): Promise<RegisteredTool[]> {
  const { tools } = await importUserModule(file).catch((error) =>
    Promise.reject(loadError("ERRAND_TOOLS", file, error)),
  );
  if (Array.isArray(tools)) return operatorTools(tools, file);
  if (tools === undefined && !required) return [];
  throw new ErrandError("invalid", `ERRAND_TOOLS: ${file} must have \`export const tools = [...]\`.`);
}

/** Loads TOOLS. In a folder, a module that exports no tools is taken for a helper of the others. */
export async function loadOperatorTools(paths: readonly string[]): Promise<RegisteredTool[]> {
  const tools: RegisteredTool[] = [];
  for (const path of paths.map((given) => resolve(given))) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new ErrandError("invalid", `ERRAND_TOOLS: ${path} does not exist.`);
    const names = stats.isDirectory() && readdirSync(path).filter((name) => MODULE_FILE.test(name));
    const files = names ? names.sort().map((name) => join(path, name)) : [path];
    for (const file of files) tools.push(...(await loadFile(file, !names)));
  }
  return tools;
}
