import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { Retries } from "../../src/runners/model/provider/retries.ts";
import { PortableSchema } from "../../src/runners/model/provider/tool-schema.ts";
import { calls, finish } from "./provider.ts";
import { done, inFormatOf, refuse, runAgainst, sse } from "./strict-servers.ts";

const LOCAL = "openai-compatible/m";
const thenOk = (failure) => (request) =>
  request.number === 1
    ? failure()
    : inFormatOf(
        `/v1/${/messages|responses|chat\/completions/.exec(request.url.pathname)}`,
        request.body,
        finish("ok"),
      );

describe.concurrent("waiting", () => {
  test("an overload is waited out for over two minutes, and never past the wall clock", () => {
    const waited = (kind, wallClockMs) => {
      const retries = new Retries();
      let total = 0;
      expect(() => {
        for (;;) total += retries.next({ kind, message: "Overloaded." }, wallClockMs - total);
      }).toThrow(/^Overloaded. It was tried \d+ times/);
      return total;
    };
    expect(waited("overloaded", 900_000)).toBeGreaterThan(120_000);
    expect(waited("overloaded", 20_000)).toBeLessThan(20_000);
    expect(waited("transient", 900_000)).toBeWithin(30_000, 60_000);
  });

  test("five 529s in a row do not end the task", async () => {
    const answer = ({ number, body }) =>
      number <= 5
        ? refuse(529, "Overloaded", { type: "overloaded_error" })
        : inFormatOf("/v1/messages", body, finish("ok"));
    expect(await runAgainst("anthropic/claude-sonnet-4-5", answer)).toMatchObject({ status: "succeeded", attempts: 1 });
  });

  const message = "Rate limit reached for tokens per min. Please try again in 1.2s.";
  test.each([
    [
      "openai/gpt-5",
      () => sse({ type: "error", sequence_number: 1, error: { type: "tokens", code: "rate_limit_exceeded", message } }),
    ],
    [
      "openai/gpt-5",
      () =>
        sse({
          type: "response.failed",
          sequence_number: 1,
          response: { error: { code: "rate_limit_exceeded", message } },
        }),
    ],
    ["groq/m", () => sse({ error: { type: "tokens", code: "rate_limit_exceeded", message } })],
    [
      "openrouter/a/b",
      () => sse({ error: { code: 429, message: "Provider returned error", metadata: { raw: message } } }),
    ],
    ["openrouter/a/b", () => refuse(402, "In-flight budget used", { code: 402 }, { "retry-after": "1.2" })],
    [LOCAL, () => refuse(429, "Too many tokens, please wait before trying again.", {}, { "retry-after-ms": "1200" })],
  ])("%s waits as long as it is asked to (%#)", async (model, failure) => {
    const { status, requests } = await runAgainst(model, thenOk(failure));
    expect(status).toBe("succeeded");
    expect(requests[1].at - requests[0].at).toBeGreaterThan(1190);
    expect(requests[1].raw).toBe(requests[0].raw);
  });

  test("SSE comments show that the provider is alive", async () => {
    const slow = async function* () {
      for (let beat = 0; beat < 60; beat++) yield await Bun.sleep(100).then(() => ": PROCESSING\n\n");
      yield await done().text();
    };
    const answer = () => new Response(slow, { headers: { "content-type": "text/event-stream" } });
    const run = await runAgainst("openrouter/a/b", answer, { settings: { MODEL_TIMEOUT_SECS: 5 } });
    expect(run).toMatchObject({ status: "succeeded", requests: { length: 1 } });
  });

  test("a stream that goes silent halfway is tried again", async () => {
    const stalled = () => new Response(new ReadableStream({ start: (stream) => stream.enqueue(": hello\n\n") }));
    const run = await runAgainst(LOCAL, thenOk(stalled), { settings: { MODEL_TIMEOUT_SECS: 1 } });
    expect([run.status, run.stderr]).toEqual(["succeeded", expect.stringContaining("(it sent nothing for 1 s")]);
  });
});

describe.concurrent("the cause", () => {
  const upstream = JSON.stringify({ type: "error", error: { message: "temperature: range is 0 to 1" } });
  const wrapped = () => refuse(400, "Provider returned error", { code: 400, metadata: { raw: upstream } });
  test.each([
    ["openrouter/a/b", wrapped, /\(HTTP 400: temperature: range is 0 to 1\)\.$/],
    [LOCAL, wrapped, /\(HTTP 400: temperature: range is 0 to 1\)\.$/],
    [
      "mistral/m",
      () => Response.json({ object: "error", message: { detail: [{ msg: "Extra inputs" }] } }, { status: 422 }),
      /Extra inputs/,
    ],
    [
      LOCAL,
      () => new Response("<h1>Blocked by policy</h1>", { status: 403 }),
      /denied access.*Blocked by policy.*\)\.$/,
    ],
    ["ollama/m", () => refuse(400, "registry.ollama.ai/library/m does not support tools"), /must support tool calls/],
    ["openrouter/a/b", () => refuse(404, "No endpoints found that support tool use."), /must support tool calls/],
    [
      "openai/gpt-5",
      () => refuse(429, "Request too large on tokens per min: Limit 300, Requested 900."),
      /too long.*Limit 300/,
    ],
    [
      "bedrock/m",
      () => Response.json({ message: "The model ID is invalid." }, { status: 400 }),
      /The model ID is invalid\.\)\.$/,
    ],
  ])("%s shows it, with only the advice that fits (%#)", async (model, failure, error) => {
    expect(await runAgainst(model, failure)).toMatchObject({
      error: expect.stringMatching(error),
      requests: { length: 1 },
    });
  });
});

/** What Anthropic, OpenAI, Gemini or Ollama would refuse in a tool's schema. */
function complaintAbout(schema, isTop = true) {
  if (typeof schema !== "object" || Array.isArray(schema)) return "a schema must be an object";
  if (isTop && (schema.type !== "object" || schema.anyOf)) return "the top must be a plain object";
  if (schema.$ref || schema.oneOf || schema.allOf) return "unknown keyword";
  if ([schema.type].flat().includes("array") && !schema.items) return "array schema missing items";
  const keys = Object.keys(schema.properties ?? {});
  if (keys.some((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key))) return "Property keys should match pattern";
  if (schema.required?.some((key) => !keys.includes(key))) return "property is not defined";
  const inner = [
    ...Object.values(schema.properties ?? {}),
    ...(schema.anyOf ?? []),
    ...(schema.items ? [schema.items] : []),
  ];
  return inner.map((part) => complaintAbout(part, false)).find(Boolean);
}

describe.concurrent("tool schemas", () => {
  const echo = (inputs) => ({
    "tools.js": `export const tools = Object.entries(${JSON.stringify(inputs)}).map(([name, input]) =>
      ({ name: "t." + name, description: name, input, handler: (args) => "Got " + JSON.stringify(args) }));`,
  });

  test("odd keys, bare arrays, choices and references are translated, and the tool gets its own keys", async () => {
    const files = echo({
      odata: {
        type: "object",
        properties: {
          $filter: { type: "string" },
          tags: { type: "array" },
          sort: { type: "array", items: { $ref: "#/$defs/order" } },
        },
        required: ["$filter"],
        $defs: {
          order: { type: "object", properties: { "@by": { type: "string" }, next: { $ref: "#/$defs/order" } } },
        },
      },
      either: {
        anyOf: [
          { type: "object", properties: { id: { type: "integer" } }, required: ["id"] },
          { type: "object", properties: { email: { type: "string" } }, required: ["email"] },
        ],
      },
      scalar: { type: "string" },
    });
    const answer = ({ body, number }) => {
      const complaint = body.tools.map(({ input_schema }) => complaintAbout(input_schema)).find(Boolean);
      const reply = number === 1 ? calls(["t_odata", { _filter: "a eq 1", sort: [{ _by: "age" }] }]) : finish("ok");
      return complaint ? refuse(400, complaint) : inFormatOf("/v1/messages", body, reply);
    };
    const { status, requests, stderr } = await runAgainst("anthropic/claude-sonnet-4-5", answer, { files });
    expect(status).toBe("succeeded");
    const [call, result] = requests[1].body.messages.slice(-2).map(({ content }) => content[0]);
    expect(call.input).toEqual({ _filter: "a eq 1", sort: [{ _by: "age" }] });
    expect(result.content).toContain('Got {"$filter":"a eq 1","sort":[{"@by":"age"}]}');
    expect(requests[0].body.tools.find(({ name }) => name === "t_either").input_schema).toEqual({
      type: "object",
      description: "Give one of: id; email.",
      properties: { id: { type: "integer" }, email: { type: "string" } },
    });
    expect(stderr).toContain("t.scalar is not offered to the model: its input is not an object");
  });

  test.each([
    "tools.1.custom.input_schema: JSON schema is invalid",
    "Invalid schema for function 't_b': too deep",
    "* GenerateContentRequest.tools[0].function_declarations[1].parameters: bad",
    "'tools' : maximum number of items is 4",
  ])("a tool is left out when the provider says %j", async (complaint) => {
    const answer = ({ raw }) => (raw.includes("t_b") ? refuse(400, complaint) : done());
    const { status, requests, stderr } = await runAgainst(LOCAL, answer, { files: echo({ a: {}, b: {} }) });
    expect([status, requests[1].raw.includes("t_a")]).toEqual(["succeeded", true]);
    expect(stderr).toContain("t.b is not offered");
  });

  test("any schema comes out portable, and any arguments come back as they went", () => {
    const key = fc.constantFrom("a", "_top", "$top", "@top", "page[size]", "größe", "k".repeat(70), "");
    const { schema } = fc.letrec((tie) => ({
      schema: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(true, false, {}, { type: "int" }, { type: ["array", "null"] }, { const: 0 }, { $ref: "#" }),
        fc.record({
          type: fc.constant("array"),
          items: fc.oneof(tie("schema"), fc.array(tie("schema"), { maxLength: 2 })),
        }),
        fc.record({
          properties: fc.dictionary(key, tie("schema"), { maxKeys: 4 }),
          required: fc.array(key, { maxLength: 2 }),
        }),
        fc.dictionary(fc.constantFrom("anyOf", "oneOf", "allOf"), fc.array(tie("schema"), { maxLength: 2 })),
      ),
    }));
    const property = fc.property(schema, fc.dictionary(key, schema), (base, properties) => {
      const portable = new PortableSchema({ allOf: [base], type: "object", properties });
      expect(complaintAbout(JSON.parse(JSON.stringify(portable.schema)))).toBeUndefined();
      const args = Object.fromEntries(
        Object.keys(properties).flatMap((name, at) => (properties[name] ? [[name, at]] : [])),
      );
      const written = portable.toModel(args);
      expect(Object.keys(portable.schema.properties)).toEqual(expect.arrayContaining(Object.keys(written)));
      expect(portable.toTool(written)).toEqual(args);
    });
    fc.assert(property, { seed: 20, numRuns: 500 });
  });
});
