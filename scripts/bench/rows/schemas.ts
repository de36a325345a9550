import { agentBrowserMcp } from "../contenders/agent-browser.ts";
import { devtoolsMcp } from "../contenders/devtools.ts";
import { playwrightMcp } from "../contenders/playwright.ts";
import { countTokens, mustHold } from "../measure.ts";
import type { Entrant } from "../race.ts";
import { Server } from "../server.ts";
import type { Row } from "./row.ts";

const PEERS = { "agent-browser": agentBrowserMcp, "Playwright MCP": playwrightMcp, "Chrome DevTools MCP": devtoolsMcp };

/** The messages and tools of Errand's first request to a provider, which then refuses it. */
async function firstRequest(stack: AsyncDisposableStack): Promise<string> {
  let request = "";
  await using provider = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(received) {
      const { messages, tools } = await received.json();
      request = JSON.stringify({ messages, tools });
      return new Response(null, { status: 401 });
    },
  });
  const server = await Server.start(stack, { MODEL: "openai-compatible/any", MODEL_BASE_URL: provider.url.origin });
  await server.ending(await server.submit("Hello"));
  mustHold(request, '"system"', "browser_click");
  return request;
}

const sizeOf = (name: string, read: () => Promise<string>): Entrant => ({
  name,
  measure: async () => ({ value: await countTokens(await read()) }),
});

export const schemas: Row = {
  id: "schemas",
  title: "Tool schemas sent to the model; for Errand, with its system prompt",
  unit: "tokens",
  goals: [{ atMost: 2000 }],
  warmUps: 0,
  rounds: 1,
  enter: async ({ stack, options }) => [
    sizeOf("Errand", () => firstRequest(stack)),
    ...Object.entries(options.alone ? {} : PEERS).map(([name, start]) =>
      sizeOf(name, async () => await (await start(stack)).schemas()),
    ),
  ],
};
