import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { scratchDir } from "../scene.ts";

const PATIENCE_MS = 300_000;

export async function callTool(client: Client, name: string, args: object = {}): Promise<string> {
  const { content, isError } = await client.callTool({ name, arguments: { ...args } }, { timeout: PATIENCE_MS });
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("\n");
  if (isError) throw new Error(`${name}: ${text}`);
  return text;
}

/** A peer's MCP server on stdio, through the official client. */
export class Mcp {
  readonly #client = new Client({ name: "bench", version: "1" });

  static async start(stack: AsyncDisposableStack, [command = "", ...args]: string[], env = {}): Promise<Mcp> {
    const mcp = new Mcp();
    const cwd = scratchDir(stack);
    stack.defer(() => mcp.#client.close());
    await mcp.#client.connect(
      new StdioClientTransport({ command, args, cwd, env: { ...env, HOME: cwd }, stderr: "ignore" }),
    );
    return mcp;
  }

  call(name: string, args?: object): Promise<string> {
    return callTool(this.#client, name, args);
  }

  /** Only what a client passes on to its model. */
  async schemas(): Promise<string> {
    const { tools } = await this.#client.listTools();
    return JSON.stringify(tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })));
  }
}
