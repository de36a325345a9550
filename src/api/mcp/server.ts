import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";
import { shownError } from "../../core/error.ts";
import { readTraceContext } from "../../core/telemetry.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { safeToolNames } from "../../tools/names.ts";
import { VERSION } from "../../version.ts";
import type { ApiDeps } from "../http/deps.ts";
import { ADD_FILES, addFiles, addFilesTool } from "./add-files-tool.ts";
import { callMcpTool } from "./call.ts";
import type { McpClient, ToolRequest } from "./client.ts";
import { failure, readResource } from "./content.ts";
import { runTask, taskTool } from "./task-tool.ts";

const jsonSchemaValidator = new CfWorkerJsonSchemaValidator();

/** The SDK's server for one client. It is the low-level one, since the registry already checks arguments. */
export function serverFor(deps: ApiDeps, client: McpClient): Server {
  const { service, settings } = deps;
  const server = new Server(
    { name: "errand", title: settings.name, version: VERSION },
    {
      capabilities: { tools: {}, resources: {} },
      instructions: settings.description,
      jsonSchemaValidator,
      inputRequired: { maxRounds: 100 },
    },
  );
  const task = taskTool(settings, client);
  /** A host's registry may throw, and the SDK would send the client whatever it said. */
  const offered = async (): Promise<RegisteredTool[]> => {
    try {
      return await service.toolsOf(client.caller);
    } catch (error) {
      throw shownError(error, deps.log);
    }
  };
  const listFiles = (tools: RegisteredTool[]): RegisteredTool | undefined =>
    tools.find(({ name }) => name === "files.list");
  /** As a result, where the client's model can read it. */
  const errorResult = (error: unknown): CallToolResult => failure(shownError(error, deps.log).message);

  server.setRequestHandler("tools/list", async () => {
    const tools = await offered();
    const named = [...safeToolNames(tools)].filter(([, tool]) => !tool.deprecated).map(describe);
    return { tools: [task, ...(listFiles(tools) ? [addFilesTool(client)] : []), ...named] };
  });

  server.setRequestHandler("tools/call", async ({ params }, { mcpReq, http }: ServerContext) => {
    const traceContext = readTraceContext((name) => mcpReq._meta?.[name] ?? http?.req?.headers.get(name));
    const origin = { api: "mcp", traceContext, separatePort: client.separatePort } as const;
    const call: ToolRequest = { deps, client, server, request: mcpReq, origin, args: params.arguments ?? {} };
    if (params.name === task.name) return await runTask(call).catch(errorResult);
    const tools = await offered();
    const list = params.name === ADD_FILES && listFiles(tools);
    if (list) return await addFiles(call, list).catch(errorResult);
    const tool = safeToolNames(tools).get(params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool named ${params.name}.`);
    return await callMcpTool(call, tool).catch(errorResult);
  });

  // Files are found through the links in results, so there is nothing to list.
  server.setRequestHandler("resources/list", () => ({ resources: [] }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  server.setRequestHandler("resources/read", ({ params }) => readResource(deps, client, params.uri));
  return server;
}

function describe([name, tool]: [string, RegisteredTool]): Tool {
  return {
    name,
    description: tool.description,
    inputSchema: { properties: {}, ...JSON.parse(JSON.stringify(tool.input ?? {})), type: "object" },
    annotations: { readOnlyHint: tool.readOnly ?? false },
  };
}
