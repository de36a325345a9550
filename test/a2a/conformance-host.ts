// The agent that the A2A conformance kit expects, built on the public library alone. See docs/reference/a2a.md.
import { createServer } from "../../src/index.ts";

const text = (content) => [{ kind: "text", text: content }];
const FILE = { filename: "output.txt", mediaType: "text/plain" };

/** The kit chooses a behaviour by a prefix of the message's id. The first that fits is taken. */
const BEHAVIOURS = {
  "tck-artifact-text": () => "Generated text content",
  "tck-artifact-file-url": (ctx) =>
    ctx.publish({ parts: [{ kind: "url", url: "https://example.com/output.txt", ...FILE }] }),
  "tck-artifact-file": saveFile,
  "tck-artifact-data": () => ({ key: "value", count: 42 }),
  "tck-reject-task": (ctx) => ctx.reject("rejected"),
  async "tck-input-required"(ctx) {
    while ((await ctx.ask("What next?")).includes("history message"));
    return "Hello from TCK";
  },
  "tck-stream-001": () => "Stream hello from TCK",
  "tck-stream-002": () => undefined,
  "tck-stream-003": () => "Stream task lifecycle",
  "tck-stream-ordering-001": () => "Ordered output",
  "tck-stream-artifact-text": () => "Streamed text content",
  "tck-stream-artifact-file": saveFile,
  "tck-stream-artifact-chunked"(ctx) {
    ctx.publish({ id: "chunks", parts: text("chunk-1 "), lastChunk: false });
    ctx.publish({ id: "chunks", parts: text("chunk-2"), append: true });
  },
  "test-resubscribe-message-id": () => Bun.sleep(4000),
  "": () => "Hello from TCK",
};

async function saveFile(ctx) {
  await ctx.saveFile(FILE.filename, "Generated file content", FILE.mediaType);
}

export function conformanceHost(options = {}) {
  return createServer({
    name: "Conformance host",
    taskMode: "tools",
    grpcAddr: "127.0.0.1:0",
    // The kit's webhook receiver is on loopback.
    policyAllowPrivateNetwork: true,
    mainSkill: { id: "scenarios", name: "Scenarios", description: "Acts out the kit's scenarios", tags: ["test"] },
    tools: [{ name: "host.reply", description: "Answers with a message", handler: () => "Direct message response" }],
    directCall: ({ id }) => (id.startsWith("tck-message-response") ? { name: "host.reply" } : undefined),
    runner: (_task, ctx) => Object.entries(BEHAVIOURS).find(([prefix]) => ctx.message.id.startsWith(prefix))[1](ctx),
    ...options,
  });
}

if (import.meta.main) await conformanceHost().listen();
