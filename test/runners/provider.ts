import { LLMock } from "@copilotkit/aimock";
import { countTokens } from "gpt-tokenizer";
import { startSite } from "../support/site.ts";

export const MODELS = {
  anthropic: "anthropic/claude-sonnet-4-5",
  openai: "openai/gpt-5",
  google: "google/gemini-2.5-pro",
  compatible: "openai-compatible/local",
};
export const KEY = "sk-test-0123456789";

/** A reply that makes these calls, each `[name, args]`. */
export function calls(...list) {
  const text = (args) => (typeof args === "string" ? args : JSON.stringify(args));
  return { toolCalls: list.map(([name, args = {}]) => ({ name, arguments: text(args) })) };
}

export const finish = (answer, outcome = "done") => calls(["finish", { outcome, answer }]);

/** The newest ref that the request shows for an element, such as `button "Save"`. */
export function refOf(request, element) {
  return [...request.text.matchAll(new RegExp(`\\[(e\\d+)\\] ${element}`, "g"))].at(-1)[1];
}

function stringsIn(value) {
  return typeof value === "object" && value ? Object.values(value).flatMap(stringsIn) : [String(value)];
}

/**
 * aimock speaks each provider's wire format. A recorder in front of it keeps the requests as they were sent,
 * and serves the replies that are a raw Response itself. A reply's `edit` changes the stream on its way.
 * The last reply of a script repeats.
 */
export async function startProvider() {
  const mock = new LLMock({ port: 0, logLevel: "silent" });
  await mock.start();
  let replies = [];
  const requests = [];
  const answer = async (incoming) => {
    const raw = await incoming.text();
    const body = JSON.parse(raw);
    const request = {
      raw,
      body,
      headers: incoming.headers,
      text: stringsIn(body).join("\n"),
      tokens: countTokens(raw),
    };
    const next = replies[Math.min(requests.length, replies.length - 1)];
    requests.push(request);
    const reply = typeof next === "function" ? await next(request, requests.length) : next;
    if (reply instanceof Response) return reply;
    const { pathname, search } = new URL(incoming.url);
    const usage = Object.fromEntries([
      ...["prompt_tokens", "input_tokens", "promptTokenCount"].map((name) => [name, request.tokens]),
      ...["completion_tokens", "output_tokens", "candidatesTokenCount"].map((name) => [name, 20]),
    ]);
    const { edit = (stream) => stream, ...response } = {
      usage,
      ...(pathname.includes("v1beta") && { finishReason: "stop" }),
      ...reply,
    };
    mock.clearFixtures().addFixture({ match: { predicate: () => true }, response, chunkSize: 40 });
    const served = await fetch(mock.url + pathname + search, {
      method: "POST",
      body: raw,
      headers: { "content-type": "application/json" },
    });
    return new Response(edit(await served.text()), { headers: { "content-type": "text/event-stream" } });
  };
  const front = startSite(new Proxy({}, { get: () => answer }));
  return {
    requests,
    script(...list) {
      replies = list;
      requests.length = 0;
    },
    settings: (kind) => ({
      MODEL: MODELS[kind],
      MODEL_API_KEY: KEY,
      MODEL_BASE_URL: front.url + (kind === "compatible" ? "/v1" : ""),
    }),
    async stop() {
      await front.stop();
      await mock.stop();
    },
  };
}
