// Each server here enforces a rule from its provider's documentation.
import { describe, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { calls, finish, KEY } from "./provider.ts";
import { done, inFormatOf, refuse, runAgainst, sse, startServer } from "./strict-servers.ts";
import { runTask } from "./tasks.ts";

const CLAUDE = "anthropic/claude-sonnet-5-6";
const CHAT = "/v1/chat/completions";
const CONVERSE = "/model/m/converse-stream";

/** A Messages stream: a signed thinking block, and then these calls, each `[name, args]`. */
function claude(list, { thinking = "", signature = "sig", stop = "tool_use", usage = {} } = {}) {
  const block = (index, content_block, ...deltas) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ];
  return sse(
    { type: "message_start", message: { id: "m", model: "m", usage: { input_tokens: 10, ...usage } } },
    ...block(
      0,
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking },
      { type: "signature_delta", signature },
    ),
    ...list.flatMap(([name, args = {}], at) =>
      block(
        at + 1,
        { type: "tool_use", id: `toolu_${crypto.randomUUID()}`, name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(args) },
      ),
    ),
    ...(stop
      ? [{ type: "message_delta", delta: { stop_reason: stop }, usage: { output_tokens: 5 } }, { type: "message_stop" }]
      : []),
  );
}
const finishWith = (answer) => [["finish", { outcome: "done", answer }]];

describe.concurrent("a reply that is not whole", () => {
  const frames = (keep) => async (response) => {
    const all = (await response.text()).split("\n\n");
    return new Response(
      `${all
        .slice(
          0,
          all.findIndex((frame) => keep.test(frame)),
        )
        .join("\n\n")}\n\n`,
      response,
    );
  };
  /** Each message of an AWS event stream starts with its length. */
  const withoutMessageStop = async (response) => {
    const bytes = Buffer.from(await response.bytes());
    let end = 0;
    while (!bytes.subarray(end, end + bytes.readUInt32BE(end)).includes("messageStop")) end += bytes.readUInt32BE(end);
    return new Response(bytes.subarray(0, end), response);
  };
  const withoutFinishReason = async (response) =>
    new Response((await response.text()).replace(/,"finishReason":"\w+"/, ""), response);
  const beforeFinishReason = frames(/"finish_reason":"/);

  test.each([
    [CLAUDE, "/v1/messages", frames(/message_delta/)],
    ["openai/gpt-6-luna", "/v1/responses", frames(/response\.completed/)],
    ["google/gemini-2.5-pro", "/v1beta/models/m:streamGenerateContent?alt=sse", withoutFinishReason],
    ["bedrock/amazon.nova-pro-v1:0", CONVERSE, withoutMessageStop],
    ...["groq/m", "mistral/m", "deepseek/m", "openrouter/a/b", "ollama/m"].map((model) => [
      model,
      CHAT,
      beforeFinishReason,
    ]),
  ])("from %s is asked for again, and none of it runs", async (model, path, cut) => {
    const run = await runAgainst(model, async ({ body, number }) => {
      const reply = {
        ...(path.includes("v1beta") && { finishReason: "stop" }),
        ...(number === 1 ? calls(["t_text"]) : finish("ok")),
      };
      const whole = await inFormatOf(path, { model: "m", ...body }, reply);
      return number === 1 ? cut(whole) : whole;
    });
    expect(run).toMatchObject({ output: "ok", usage: { steps: 0 }, requests: { length: 2 } });
    expect(run.requests[1].raw).toBe(run.requests[0].raw);
  });

  test("since the provider stopped it with an error, does not run", async () => {
    const run = await runAgainst(CLAUDE, ({ number }) =>
      number === 1 ? claude([["t_text"]], { stop: "schema_enforcement_failed" }) : claude(finishWith("ok")),
    );
    expect(run).toMatchObject({ output: "ok", usage: { steps: 0 } });
  });
});

describe.concurrent("Claude's thinking", () => {
  test("notes survive compaction, though the model writes no text between calls", async () => {
    const run = await runAgainst(CLAUDE, ({ raw, number }) => {
      if (number > 10) return claude(finishWith([...new Set(raw.match(/Price \d+/g))].join()));
      const list = [
        ["t_text", { lines: 300, word: `w${number}` }],
        ["note", { text: `Price ${number}` }],
      ];
      return claude(list, { thinking: "Let me write that down." });
    });
    expect(run.requests.at(-1).raw).toContain("Your notes so far");
    expect(run.output).toBe(Array.from({ length: 10 }, (_, at) => `Price ${at + 1}`).join());
  });

  test("a note is kept after a failed call, and reported if the task fails", async () => {
    const reply = () => claude([["t_missing"], ["note", { text: "It costs 12" }]]);
    expect((await runAgainst(CLAUDE, reply, { settings: { MAX_STEPS: 1 } })).error).toContain("It costs 12");
  });

  /** A thinking block's signature holds only for the tools and messages that came before it. */
  const bound = (answer) => (request) => {
    const { tools, messages } = request.body;
    const sign = (before) =>
      String(Bun.hash(JSON.stringify([tools, before], (key, it) => (key === "cache_control" ? undefined : it))));
    const stale = messages.some(({ content }, at) =>
      content.some(({ signature }) => signature && signature !== sign(messages.slice(0, at))),
    );
    if (stale) return refuse(400, "The block is bound to a different conversation");
    const reply = answer(request);
    return reply instanceof Response ? reply : claude(reply, { signature: sign(messages) });
  };

  test.each([
    ["images", (raw) => raw.split('"type":"image"').length > 2, "Too many images"],
    ["a tool", (raw, number) => number > 2 && raw.includes("A picture"), "t_picture: bad schema"],
  ])("a retry without %s sends no thinking that was signed with them", async (_, refuses, words) => {
    const run = await runAgainst(
      "anthropic/claude-sonnet-5-5",
      bound(({ raw, number }) => {
        if (refuses(raw, number)) return refuse(400, words);
        return number > 2
          ? finishWith("ok")
          : [["t_text", { word: `w${number}` }], ["t_picture"], ["note", { text: `Fact ${number}` }]];
      }),
    );
    expect(run).toMatchObject({ output: "ok", requests: { length: 4 } });
    for (const kept of ["The w1 number", "The w2 number", "Fact 1", "Fact 2"])
      expect(run.requests[3].raw).toContain(kept);
  });
});

describe.concurrent("Bedrock", () => {
  const PROFILE = "bedrock/arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/abc123";
  const converse = ({ body }) => inFormatOf(CONVERSE, body, finish("ok"));

  test.each(["bedrock/global.anthropic.claude-sonnet-5-6", PROFILE])(
    "%s gets an output limit and cache points",
    async (model) => {
      const [{ body, raw }] = (await runAgainst(model, converse)).requests;
      expect([body.inferenceConfig.maxTokens, raw.match(/"cachePoint"/g).length]).toEqual([32_000, 2]);
    },
  );

  test("a profile of a model that takes neither works too", async () => {
    const deny = (status, message) => Response.json({ message }, { status });
    const run = await runAgainst(PROFILE, (request) => {
      if (request.raw.includes("cachePoint"))
        return deny(403, "You invoked an unsupported model or your request did not allow prompt caching.");
      if (request.body.inferenceConfig?.maxTokens > 8192)
        return deny(400, "The maximum tokens you requested exceeds the model limit of 8192.");
      return converse(request);
    });
    expect(run).toMatchObject({ output: "ok", requests: { length: 3 } });
  });
});

describe.concurrent("OpenAI and Mistral", () => {
  const responses = ({ body }) => inFormatOf("/v1/responses", body, finish("ok"));

  test.each([
    ["openai/gpt-6-luna", responses],
    ["mistral/mistral-large-latest", () => done()],
  ])("%s: tasks in a row share a cache key, and tasks at once do not", async (MODEL, answer) => {
    const both = Promise.withResolvers();
    await using server = startServer(async (request) => {
      if (request.number === 2) both.resolve();
      await both.promise;
      return answer(request);
    });
    await using errand = await startErrand({
      TASK_MODE: "tools",
      CONCURRENCY: 2,
      MODEL,
      MODEL_API_KEY: KEY,
      MODEL_BASE_URL: server.url,
    });
    await Promise.all([runTask(errand, "One"), runTask(errand, "Two")]);
    await runTask(errand, "Three");
    const [first, second, later] = server.requests.map(({ body }) => body.prompt_cache_key);
    expect(first).not.toBe(second);
    expect([first, second]).toContain(later);
  });

  test("the part that all tasks share ends in a breakpoint", async () => {
    const { requests } = await runAgainst("openai/gpt-6-luna", responses);
    expect(requests[0].body.input[0].content[0].prompt_cache_breakpoint).toEqual({ mode: "explicit" });
  });

  test.each([
    ["openai/gpt-5", 1],
    ["azure/mine", 2],
  ])("%s, which refuses breakpoints, needs %i requests", async (model, length) => {
    const run = await runAgainst(model, (request) =>
      request.raw.includes("breakpoint")
        ? refuse(400, "prompt_cache_breakpoint is not supported on this model")
        : responses(request),
    );
    expect(run).toMatchObject({ output: "ok", requests: { length } });
    expect(run.stderr).not.toContain("does not take");
  });

  test("reasoning asks for no summary, which needs a verified organization", async () => {
    const answer = (request) =>
      request.body.reasoning.summary
        ? refuse(400, "Your organization must be verified to generate reasoning summaries.")
        : responses(request);
    const run = await runAgainst("openai/gpt-5", answer, { settings: { MODEL_OPTIONS: '{"reasoning": "low"}' } });
    expect([run.output, run.requests[0].body.reasoning]).toEqual(["ok", { effort: "low" }]);
  });
});

test("usage names the model, and counts cache reads and writes", async () => {
  const usage = { cache_creation_input_tokens: 300, cache_read_input_tokens: 2000 };
  const run = await runAgainst(CLAUDE, ({ number }) =>
    claude(number === 1 ? [["t_text"]] : finishWith("ok"), { usage }),
  );
  expect(run.usage).toMatchObject({
    model: CLAUDE,
    input_tokens: 4620,
    cached_input_tokens: 4000,
    cache_write_tokens: 600,
  });
});
