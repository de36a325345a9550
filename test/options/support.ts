import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

export const camelCase = (name) => name.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());

/** The official MCP client, whose `run` calls run_browser_task. */
export async function mcpClient(url, token, query = "") {
  const client = new Client({ name: "test", version: "1" });
  const requestInit = { headers: token ? { authorization: `Bearer ${token}` } : {} };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp${query}`), { requestInit }));
  return {
    client,
    async run(task, options) {
      const result = await client.callTool({ name: "run_browser_task", arguments: { task, ...options } });
      return { ...result, text: result.content[0].text };
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
