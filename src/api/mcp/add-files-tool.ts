import type { CallToolResult, InputRequiredResult, Tool } from "@modelcontextprotocol/server";
import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { asJson } from "../../core/message.ts";
import { schemaMismatch } from "../../core/schema.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { callMcpTool } from "./call.ts";
import type { McpClient, ToolRequest } from "./client.ts";
import { fileParts, filesSchema, type McpFile } from "./files.ts";

export const ADD_FILES = "add_files";

/** For a client whose own model drives the browser: MCP gives a tool call no other way to carry a file. */
export function addFilesTool(client: McpClient): Tool {
  return {
    name: ADD_FILES,
    description: "Adds files to the workspace, for browser_upload and files_read, and lists it.",
    inputSchema: asJson(Type.Object({ files: filesSchema(client) })) as Tool["inputSchema"],
  };
}

/** The files go with a call of `list`, whose result shows the names that they got. */
export async function addFiles(call: ToolRequest, list: RegisteredTool): Promise<CallToolResult | InputRequiredResult> {
  const mismatch = schemaMismatch(addFilesTool(call.client).inputSchema, call.args);
  if (mismatch) throw new ErrandError("invalid", `Bad arguments for ${ADD_FILES}: ${mismatch}`);
  const files = await fileParts(call, call.args.files as McpFile[]);
  return Array.isArray(files) ? await callMcpTool({ ...call, args: {} }, list, files) : files;
}
