// Stands where a model provider would. Whoever plays the model reads each request from a Unix socket, and posts the reply.
import { appendFileSync, rmSync } from "node:fs";

interface Reply {
  text?: string;
  calls?: [name: string, args?: object][];
}

interface ChatRequest {
  tools: { function: object }[];
  messages: { role: string; content: string | { text?: string }[] | null }[];
}

export interface Relay {
  url: string;
  /** How many replies have been asked for. */
  calls: number;
  /** Tells the player that nothing more will come. */
  end(): Promise<void>;
}

const PART_CHARS = 28_000;

export function startRelay(socket: string): Relay {
  let unread = "";
  let asked = Promise.withResolvers<void>();
  let answered = Promise.withResolvers<Reply>();
  const shownTools = new Set<string>();

  rmSync(socket, { force: true });
  Bun.serve({
    unix: socket,
    async fetch(request, server) {
      server.timeout(request, 0);
      const body = await request.text();
      if (body.trim()) {
        const reply = await new Response(body).json().catch(() => undefined);
        if (!reply) return new Response("Not sent: that is not JSON.\n");
        [unread, asked] = ["", Promise.withResolvers()];
        answered.resolve(reply);
      }
      await asked.promise;
      const part = unread.slice(0, PART_CHARS);
      unread = unread.slice(PART_CHARS);
      appendFileSync(`${socket}.log`, `${body && `\n>>> ${body}\n`}${part}\n`);
      return new Response(`${part}\n${unread && "(There is more: post nothing to read on.)\n"}`);
    },
  });

  const provider = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const { tools, messages } = (await request.json()) as ChatRequest;
      const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
      const newTools = tools.map((tool) => JSON.stringify(tool.function)).filter((tool) => !shownTools.has(tool));
      for (const tool of newTools) shownTools.add(tool);
      const said = messages.slice(lastReply + 1).map(({ role, content }) => {
        const text = Array.isArray(content) ? content.map((part) => part.text ?? "(an image)").join("\n") : content;
        return `[${role}] ${text}`;
      });
      const heading =
        lastReply < 0 ? ["=== A NEW CONVERSATION. Use nothing that you learned in earlier ones. ==="] : [];
      unread = [...heading, ...(newTools.length > 0 ? ["TOOLS", ...newTools] : []), ...said].join("\n");
      answered = Promise.withResolvers();
      relay.calls++;
      asked.resolve();
      const { text, calls = [] } = await answered.promise;
      const tool_calls = calls.map(([name, args = {}], index) => ({
        index,
        id: `call_${relay.calls}_${index}`,
        type: "function",
        function: { name, arguments: JSON.stringify(args) },
      }));
      const choice = { index: 0, finish_reason: "tool_calls", delta: { role: "assistant", content: text, tool_calls } };
      const stream = `data: ${JSON.stringify({ id: "r", created: 1, model: "player", choices: [choice] })}\n\ndata: [DONE]\n\n`;
      return new Response(stream, { headers: { "content-type": "text/event-stream" } });
    },
  });

  const relay: Relay = {
    url: `${provider.url.origin}/v1`,
    calls: 0,
    async end() {
      unread = "=== THIS APPLICATION IS DONE ===";
      asked.resolve();
      await Bun.sleep(500);
    },
  };
  return relay;
}
