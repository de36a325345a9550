import { Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import * as v1 from "@a2a-js/sdk/server";
import * as v03 from "a2a-sdk-0.3/server";
import { startSite } from "../support/site.ts";

export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

/** What the agents do, by the first word of the task. Parts are written as in 1.0. */
const BEHAVIOURS = {
  artifact(agent, rest) {
    agent.status("working", "thinking it over");
    agent.artifact([{ text: "The answer is " }]);
    agent.artifact([{ text: rest }], { append: true });
    agent.status("completed", "Done.");
  },
  status: (agent, rest) => agent.status("completed", rest),
  history(agent, rest) {
    agent.status("working", rest);
    agent.status("completed");
  },
  data(agent) {
    agent.artifact([{ data: { total: 3 } }]);
    agent.status("completed");
  },
  files(agent, url) {
    const image = { raw: PNG.toBase64(), filename: "../chart.png", mediaType: "image/png" };
    agent.artifact([image, { url, filename: "rows.csv", mediaType: "text/csv" }]);
    agent.status("completed", "Two files.");
  },
  fail: (agent, rest) => agent.status("failed", rest),
  ask: (agent) => agent.status("input-required", "Which colour?"),
  async hold(agent, gate) {
    agent.artifact([{ text: "first " }]);
    agent.status("working", "holding");
    await agent.gate(gate).promise;
    agent.artifact([{ text: "second" }], { append: true });
    agent.status("completed");
  },
};

const LEGACY = {
  sdk: v03,
  role: "agent",
  state: (state) => state,
  textOf: ({ parts }) => parts[0].text,
  part: ({ text, data, raw, url, filename: name, mediaType: mimeType }) =>
    text !== undefined
      ? { kind: "text", text }
      : data
        ? { kind: "data", data }
        : { kind: "file", file: { name, mimeType, ...(raw ? { bytes: raw } : { uri: url }) } },
  message: (message) => ({ kind: "message", ...message }),
  task: (task) => ({ kind: "task", ...task }),
  status: (update) => ({ kind: "status-update", final: update.status.state !== "working", ...update }),
  artifact: (update) => ({ kind: "artifact-update", ...update }),
  endpoint: (url) => ({ url, protocolVersion: "0.3.0" }),
};

const CURRENT = {
  sdk: v1,
  role: "ROLE_AGENT",
  state: (state) => `TASK_STATE_${state.toUpperCase().replace("-", "_")}`,
  textOf: ({ parts }) => parts[0].content.value,
  part: (part) => part,
  message: (message) => v1.AgentEvent.message(Message.fromJSON(message)),
  task: (task) => v1.AgentEvent.task(Task.fromJSON(task)),
  status: (update) => v1.AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update)),
  artifact: (update) => v1.AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)),
  endpoint: (url) => ({ supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }] }),
};

/** An agent on the official SDK that speaks one version only. */
export function startAgent(version, { streaming = true, routes = {}, card: overrides = {} } = {}) {
  const wire = version === "0.3" ? LEGACY : CURRENT;
  const received = [];
  const canceled = [];
  const gates = new Map();
  const gate = (name) => gates.getOrInsertComputed(name, () => Promise.withResolvers());
  const contexts = new Map();
  const streams = new Set();

  function publisher(bus, taskId, contextId) {
    const said = (text) => ({
      messageId: crypto.randomUUID(),
      role: wire.role,
      contextId,
      parts: [wire.part({ text })],
    });
    return {
      gate,
      reply: (text) => bus.publish(wire.message(said(text))),
      status(state, text) {
        const status = { state: wire.state(state), message: text && { kind: "message", ...said(text) } };
        bus.publish(wire.status({ taskId, contextId, status }));
      },
      artifact: (parts, more) =>
        bus.publish(
          wire.artifact({ taskId, contextId, artifact: { artifactId: "a", parts: parts.map(wire.part) }, ...more }),
        ),
    };
  }

  const executor = {
    async execute({ userMessage, taskId, contextId, task }, bus) {
      const text = wire.textOf(userMessage);
      const [word, ...rest] = text.split(" ");
      received.push({ text, taskId, contextId, metadata: userMessage.metadata });
      contexts.set(taskId, contextId);
      const agent = publisher(bus, taskId, contextId);
      if (task) {
        // As the SDK's samples do: the task again, still showing its question, and then the news.
        bus.publish(version === "0.3" ? task : v1.AgentEvent.task(task));
        agent.status("completed", `You chose ${text}`);
      } else if (word === "message") {
        agent.reply(rest.join(" "));
      } else {
        if (word === "late") await gate(rest[0]).promise;
        bus.publish(wire.task({ id: taskId, contextId, status: { state: wire.state("submitted") } }));
        await (BEHAVIOURS[word] ?? BEHAVIOURS.hold)(agent, word === "late" ? "never" : rest.join(" "));
      }
      bus.finished();
    },
    async cancelTask(taskId, bus) {
      publisher(bus, taskId, contexts.get(taskId)).status("canceled");
      bus.finished();
    },
  };

  async function rpc(request) {
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const body = await request.json();
    if (/cancel/i.test(body.method)) canceled.push(body.params.id);
    const reply = await transport.handle(
      body,
      new wire.sdk.ServerCallContext(version === "1.0" ? { requestedVersion: "1.0" } : undefined),
    );
    if (!reply[Symbol.asyncIterator]) return Response.json(reply);
    const stream = new ReadableStream({
      async start(controller) {
        streams.add(controller);
        try {
          for await (const event of reply)
            if (streams.has(controller)) controller.enqueue(`data: ${JSON.stringify(event)}\n\n`);
          if (streams.delete(controller)) controller.close();
        } catch {
          streams.delete(controller);
        }
      },
    });
    return new Response(stream, { headers: { "content-type": "text/event-stream" } });
  }

  const site = startSite({ "/.well-known/agent-card.json": () => Response.json(card), "/rpc": rpc, ...routes });
  const card = {
    name: `Agent ${version}`,
    description: "Does as its first word says",
    version: "2.1",
    capabilities: { streaming },
    defaultInputModes: ["text/plain"],
    defaultOutputModes: ["text/plain"],
    skills: [{ id: "work", name: "Work", description: "Works", tags: [] }],
    ...wire.endpoint(`${site.url}/rpc`),
    ...overrides,
  };
  const handler = new wire.sdk.DefaultRequestHandler(card, new wire.sdk.InMemoryTaskStore(), executor);
  const transport = new wire.sdk.JsonRpcTransportHandler(handler);
  return {
    ...site,
    card,
    received,
    canceled,
    release: (name) => gate(name).resolve(),
    methods: () => site.requests.filter(({ path }) => path === "/rpc").map(({ body }) => JSON.parse(body).method),
    /** Ends every open stream early. */
    drop() {
      for (const controller of streams) controller.close();
      streams.clear();
    },
    /** Leaves every open stream open, and says no more on it. */
    stall: () => streams.clear(),
  };
}
