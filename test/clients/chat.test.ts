import { afterAll, describe, expect, test } from "bun:test";
import Anthropic from "@anthropic-ai/sdk";
import * as fc from "fast-check";
import OpenAI from "openai";
import { startErrand } from "../support/errand.ts";
import { files, reaches, statesOf } from "./script.ts";

const errand = await startErrand(
  {
    TASK_MODE: "tools",
    HEADLESS_SCRIPT: "script.js",
    A2A_TOKEN: "t0k",
    OPENAI_ADDR: "127.0.0.1:0",
    ANTHROPIC_ADDR: "127.0.0.1:0",
  },
  { files },
);
afterAll(errand.stop);

const openai = new OpenAI({ baseURL: `${errand.urls.openai}/v1`, apiKey: "t0k" });
const anthropic = new Anthropic({ baseURL: errand.urls.anthropic, apiKey: "t0k", authToken: null });
const model = "errand";
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });
const NOTE = Buffer.from("héllo").toString("base64");

const APIS = {
  completions: {
    whole: (messages, options) => openai.chat.completions.create({ model, messages }, options),
    streamed: (messages, options) => openai.chat.completions.stream({ model, messages }, options).finalChatCompletion(),
    text: (reply) => reply.choices[0].message.content,
    upload: [
      { type: "text", text: "read note.txt" },
      { type: "file", file: { filename: "note.txt", file_data: `data:text/plain;base64,${NOTE}` } },
    ],
  },
  responses: {
    whole: (input, options) => openai.responses.create({ model, input }, options),
    streamed: (input, options) => openai.responses.stream({ model, input }, options).finalResponse(),
    text: (reply) => reply.output[0].content[0].text,
    upload: [
      { type: "input_text", text: "read note.txt" },
      { type: "input_file", filename: "note.txt", file_data: NOTE },
    ],
  },
  messages: {
    whole: (messages, options) => anthropic.messages.create({ model, max_tokens: 100, messages }, options),
    streamed: (messages, options) =>
      anthropic.messages.stream({ model, max_tokens: 100, messages }, options).finalMessage(),
    text: (reply) => reply.content[0].text,
    upload: [
      { type: "text", text: "read note.txt" },
      { type: "document", title: "note.txt", source: { type: "text", media_type: "text/plain", data: "héllo" } },
    ],
  },
};

describe.each(
  Object.keys(APIS).flatMap((name) => [
    [name, "whole"],
    [name, "streamed"],
  ]),
)("%s, %s", (name, mode) => {
  const api = APIS[name];
  const say = async (messages, options) => api.text(await api[mode](messages, options));
  const own = (word) => `${word} ${name} ${mode}`;

  test("the last user message is the task, and earlier ones its history", async () => {
    expect(await say([user("a\n\ndata: [DONE]\n\né")])).toBe("Did: a\n\ndata: [DONE]\n\né");
    const history = await say([user("one"), assistant("1"), user("two"), assistant("2"), user("history")]);
    expect(JSON.parse(history)).toEqual([
      { task: "one", answer: "1" },
      { task: "two", answer: "2" },
    ]);
  });

  test("files go in, and come back as links that work on this port", async () => {
    expect(await say([user(api.upload)])).toStartWith("héllo");
    const [, url] = /^Did: file\n\n\[rows.*\.csv\]\((\S+)\)$/.exec(await say([user("file")]));
    expect(await (await fetch(url, { headers: { authorization: "Bearer t0k" } })).text()).toBe("a,b\n");
  });

  test("a failure is the client's own error, and is not retried", async () => {
    const error = await say([user(own("fail"))]).catch((error) => error);
    expect(error).toBeInstanceOf(name === "messages" ? Anthropic.APIError : OpenAI.APIError);
    expect(error.message).toContain("The card was declined");
    expect(await statesOf(errand, own("fail"))).toEqual(["failed"]);
  });

  test("a question is the reply, and the next message answers it, once", async () => {
    const question = await say([user(own("ask"))]);
    expect(question).toStartWith("Which code?");
    const answered = [user(own("ask")), assistant(question), user("1234")];
    expect(await say(answered)).toBe("You said 1234");
    await expect(say(answered)).rejects.toThrow("no longer waits");
    expect(await statesOf(errand, own("ask"))).toEqual(["completed"]);
  });

  test("leaving cancels the task, and the client's own retry does not run it again", async () => {
    const leave = new AbortController();
    const reply = say([user(own("hang"))], { signal: leave.signal }).catch((error) => error);
    await reaches(errand, own("hang"), "working");
    leave.abort();
    await reply;
    await reaches(errand, own("hang"), "canceled");
    await expect(say([user(own("hang"))], { headers: { "x-stainless-retry-count": "1" } })).rejects.toThrow(
      "not run twice",
    );
  });
});

test("progress streams as thinking, apart from the answer", async () => {
  const deltas = [];
  for await (const chunk of await openai.chat.completions.create({ model, messages: [user("go")], stream: true }))
    deltas.push(chunk.choices[0].delta);
  expect(deltas).toContainEqual({ reasoning_content: "working on it\n" });
  const request = { model, max_tokens: 2000, messages: [user("go")], thinking: { type: "adaptive" } };
  const { content } = await anthropic.messages.stream(request).finalMessage();
  expect(content).toMatchObject([{ thinking: "working on it\n" }, { text: "Did: go" }]);
});

test("previous_response_id and item references carry the conversation and answer a question", async () => {
  const next = async (input, previous) =>
    await openai.responses.create({ model, input, previous_response_id: previous?.id });
  const answered = await next("1234", await next("ask", await next("one")));
  expect(answered.output_text).toBe("You said 1234");
  const turns = [
    { task: "one", answer: "Did: one" },
    { task: "ask", answer: "You said 1234" },
  ];
  expect(JSON.parse((await next("history", answered)).output_text)).toEqual(turns);
  const referenced = await next([user("ask"), { type: "item_reference", id: answered.output[0].id }, user("history")]);
  expect(JSON.parse(referenced.output_text)).toEqual(turns.slice(1));
  await expect(next("x", { id: "resp_unknown_0" })).rejects.toBeInstanceOf(OpenAI.NotFoundError);
});

test("an answer in a schema is JSON", async () => {
  const schema = { type: "object", properties: { total: { type: "number" } }, required: ["total"] };
  const response_format = { type: "json_schema", json_schema: { name: "sum", schema } };
  const reply = await openai.chat.completions.parse({ model, messages: [user("data")], response_format });
  expect(reply.choices[0].message.parsed).toEqual({ total: 3 });
});

test("both clients list the model, on the main port too, and need the token", async () => {
  const clients = [
    openai,
    anthropic,
    openai.withOptions({ baseURL: `${errand.url}/v1` }),
    anthropic.withOptions({ baseURL: errand.url }),
  ];
  for (const client of clients) {
    expect((await client.models.list()).data).toMatchObject([{ id: "errand" }]);
    await expect(Promise.resolve(client.withOptions({ apiKey: "wrong" }).models.list())).rejects.toMatchObject({
      status: 401,
      message: expect.stringMatching(/token/i),
    });
  }
});

test("each port has only its own API", async () => {
  const status = async (base, path) =>
    (await fetch(base + path, { method: "POST", headers: { "x-api-key": "t0k" }, body: "{}" })).status;
  expect(await status(errand.urls.openai, "/v1/messages")).toBe(404);
  expect(await status(errand.urls.anthropic, "/v1/responses")).toBe(404);
  expect(await status(errand.urls.anthropic, "/v1/messages")).toBe(400);
});

test.each([
  [{ messages: [] }, "messages needs a user message"],
  [{ messages: [user(" ")] }, "messages needs a user message"],
  [{ messages: [user(7)] }, "messages.0.content"],
  [{ messages: [user([{ type: "input_audio" }])] }, "messages.0.content.0.type must be one of"],
  [{ messages: [user([{ type: "image_url", image_url: { url: "file:///picture.png" } }])] }, "neither an http(s) URL"],
  [{ messages: [user("go")], n: 2 }, "n: "],
])("bad request %# names its field", async (body, message) => {
  const reply = await errand.post("/v1/chat/completions", body);
  expect(reply.status).toBe(400);
  expect((await reply.json()).error).toMatchObject({
    type: "invalid_request_error",
    message: expect.stringContaining(message),
  });
});

test("no odd request is a server error", async () => {
  const odd = (...usual) =>
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), ...usual.map((arbitrary) => ({ arbitrary, weight: 6 })));
  const type = fc.constantFrom(
    "text",
    "input_text",
    "image",
    "image_url",
    "input_image",
    "input_file",
    "file",
    "document",
    "constructor",
  );
  const block = fc.record({
    type,
    text: odd(fc.constant("go")),
    source: odd(),
    image_url: odd(),
    file: odd(),
    file_url: odd(),
    file_data: odd(),
  });
  const messages = odd(
    fc.array(odd(fc.record({ role: odd(fc.constant("user")), content: odd(fc.array(odd(block), { maxLength: 2 })) })), {
      maxLength: 2,
    }),
  );
  const path = fc.constantFrom("/v1/chat/completions", "/v1/responses", "/v1/messages");
  const property = fc.asyncProperty(path, messages, async (path, messages) => {
    expect([200, 400]).toContain((await errand.post(path, { messages, input: messages })).status);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});
