import { expect, test } from "bun:test";
import * as proto from "@a2a-js/sdk";
import * as fc from "fast-check";
import { v1 } from "../../src/api/a2a/codec/v1.ts";
import { v03 } from "../../src/api/a2a/codec/v03.ts";
import { TASK_STATES } from "../../src/core/task.ts";
import { envelope, message, oldMessage, rpc, startAgent } from "./support/server.ts";

const wire = (value) => JSON.parse(JSON.stringify(value));
const word = fc.string({ unit: "grapheme", minLength: 1, maxLength: 8 });
const json = fc.jsonValue({ maxDepth: 2 }).map(wire);
const struct = fc.dictionary(fc.stringMatching(/^[a-z]{1,5}$/), json, { minKeys: 1, maxKeys: 2 });
const some = (required, optional) => fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });

/** 0.3 has a name and a media type only on files. */
function messages(labelsEverywhere) {
  const labels = { filename: word, mediaType: word };
  const part = (kind, content, labelled) =>
    some({ kind: fc.constant(kind), ...content }, { metadata: struct, ...(labelled && labels) });
  const parts = fc.oneof(
    part("text", { text: fc.string({ unit: "grapheme" }) }, labelsEverywhere),
    part("data", { data: json }, labelsEverywhere),
    part("bytes", { base64: fc.uint8Array().map((bytes) => bytes.toBase64()) }, true),
    part("url", { url: fc.webUrl() }, true),
  );
  const words = fc.array(word, { minLength: 1, maxLength: 2 });
  return some(
    { id: word, role: fc.constantFrom("user", "agent"), parts: fc.array(parts, { minLength: 1, maxLength: 4 }) },
    { contextId: word, taskId: word, metadata: struct, extensions: words, referenceTaskIds: words },
  );
}
const written = (codec, value) => wire(codec.writeUpdate({ kind: "message", message: value }));
const holds = (property) => fc.assert(property, { seed: 20, numRuns: 200 });

test("a message comes back from either codec as it went in", () => {
  holds(fc.property(messages(true), (m) => expect(v1.readSend(written(v1, m)).message).toEqual(m)));
  holds(fc.property(messages(false), (m) => expect(v03.readSend({ message: written(v03, m) }).message).toEqual(m)));
});

test("a webhook's config comes back from either codec as it went in", () => {
  const authentication = some({ schemes: fc.tuple(word) }, { credentials: word });
  holds(
    fc.property(
      fc.constantFrom(v1, v03),
      word,
      some({ id: word, url: word }, { token: word, authentication }),
      (codec, taskId, config) =>
        expect(codec.readNewWebhook(wire(codec.writeWebhook(taskId, config)))).toEqual({ taskId, config }),
    ),
  );
});

test("the official types read every key of a 1.0 task", () => {
  // Those types cannot hold `{data: null}`.
  const readable = messages(true).filter(({ parts }) => parts.every(({ data }) => data !== null));
  holds(
    fc.property(readable, fc.constantFrom(...TASK_STATES), fc.nat(), (m, state, at) => {
      const artifacts = [{ id: m.id, name: m.id, parts: m.parts, metadata: m.metadata }];
      const view = { id: "t", contextId: "c", status: { state, at, message: m }, artifacts, history: [m] };
      const task = wire(v1.writeTask(view));
      expect(proto.Task.toJSON(proto.Task.fromJSON(task))).toEqual(task);
    }),
  );
});

test("ProtoJSON's other spellings mean the same", () => {
  const snake = (object) =>
    Object.fromEntries(Object.entries(object).map(([k, v]) => [k.replace(/[A-Z]/g, (c) => `_${c.toLowerCase()}`), v]));
  const urlSafe = (raw) => raw && Uint8Array.fromBase64(raw).toBase64({ alphabet: "base64url", omitPadding: true });
  holds(
    fc.property(messages(true), fc.nat(), (m, historyLength) => {
      const usual = written(v1, m).message;
      const parts = usual.parts.map((p) => snake({ text: null, data: null, new: 1, ...p, raw: urlSafe(p.raw) }));
      const other = snake({ taskId: "", metadata: null, ...usual, role: m.role === "user" ? 1 : 2, parts });
      const configuration = { history_length: String(historyLength), return_immediately: true };
      expect(v1.readSend(wire({ message: other, configuration, tenant: "" }))).toEqual({
        message: m,
        historyLength,
        wait: false,
      });
    }),
  );
});

test("0.3 callers may leave out every kind", () => {
  const parts = [{ text: "a" }, { data: {} }, { file: { bytes: "YQ==" } }];
  const read = v03.readSend({ message: { messageId: "m", role: "user", parts } });
  expect(read.message.parts.map(({ kind }) => kind)).toEqual(["text", "data", "bytes"]);
});

test.each(
  [
    [v1, { messageId: undefined }, "message.messageId: is required."],
    [v1, { parts: "str" }, "message.parts: expected array."],
    [v1, { parts: [] }, "message.parts: must not be empty."],
    [v1, { role: 0 }, "message.role: expected one of ROLE_USER, ROLE_AGENT."],
    [v1, { parts: [{ text: "" }, { text: 1 }] }, "message.parts[1].text: expected string."],
    [v1, { parts: [{ text: "a", data: {} }] }, "message.parts[0]: expected exactly one of text, raw, url and data."],
    [v1, { parts: [{ raw: "a!" }] }, "message.parts[0].raw: expected base64."],
    [v1, { parts: [{ url: "here" }] }, "message.parts[0].url: expected an absolute URL."],
    [v1, { metadata: [] }, "message.metadata: expected object."],
    [v03, { role: "ROLE_USER" }, "message.role: expected one of user, agent."],
    [v03, { parts: [{ kind: "file", text: "a" }] }, "message.parts[0].file: is required."],
    [v03, { parts: [{ kind: "file", file: {} }] }, "message.parts[0].file: expected exactly one of bytes and uri."],
    [v03, { parts: [{ kind: "data", data: [] }] }, "message.parts[0].data: expected object."],
  ].map(([codec, change, problem]) => [problem, codec, change]),
)("%s", (problem, codec, change) => {
  expect(() => codec.readSend({ message: (codec === v1 ? message : oldMessage)("hi", change) })).toThrow(problem);
});

test("no mutation of a request gives an internal error", async () => {
  await using errand = await startAgent();
  const { id } = (await rpc(errand, "SendMessage", { message: message("hi") })).result.task;
  const call = { tool: "demo.greet", args: { name: "Ada" } };
  const parts = [
    { text: "hi", metadata: {} },
    { raw: "YQ==", filename: "a.txt", mediaType: "text/plain" },
  ];
  const configuration = { historyLength: 1, acceptedOutputModes: ["text/plain"] };
  const metadata = { outputSchema: { type: "string" } };
  // The policy refuses this scheme, so no mutation can make the server call anyone.
  const webhook = { id: "w", url: "none:", token: "t", authentication: { scheme: "Bearer", schemes: ["Bearer"] } };
  const requests = [
    ["/a2a/v1", envelope("SendMessage", { message: message("", { parts, contextId: "c", metadata }), configuration })],
    ["/a2a/v1", envelope("GetTask", { id, historyLength: 1 })],
    [
      "/a2a/v1",
      envelope("ListTasks", { pageSize: 2, pageToken: "", status: 3, statusTimestampAfter: "2020-01-01T00:00:00Z" }),
    ],
    ["/a2a/v1", envelope("CreateTaskPushNotificationConfig", { taskId: id, ...webhook })],
    ["/a2a/v1", envelope("ListTaskPushNotificationConfigs", { taskId: id, pageSize: 1, pageToken: "" })],
    [
      "/a2a",
      envelope("message/stream", { message: oldMessage("", { parts: [{ kind: "data", data: call }] }), configuration }),
    ],
    [
      "/a2a",
      envelope("message/send", { message: oldMessage("", { parts: [{ file: { bytes: "YQ==", name: "a" } }] }) }),
    ],
    ["/a2a", envelope("tasks/pushNotificationConfig/set", { taskId: id, pushNotificationConfig: webhook })],
    ["/a2a", envelope("tasks/pushNotificationConfig/delete", { id, pushNotificationConfigId: "w" })],
    ["/message:send", { message: message("", { parts: [{ data: call }], contextId: "d" }) }],
    ["/message:stream", { message: message("", { parts, taskId: id }) }],
  ];
  const places = (node) =>
    typeof node === "object" && node ? Object.keys(node).flatMap((key) => [[node, key], ...places(node[key])]) : [];
  const odd = fc.constantFrom(
    undefined,
    null,
    "",
    -1,
    1e21,
    0.5,
    "\ud800",
    "\0",
    "../x",
    "__proto__",
    "x".repeat(9000),
    [],
    {},
  );
  const mutations = fc.array(fc.tuple(fc.nat(), fc.oneof(odd, json)), { minLength: 1, maxLength: 2 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...requests), mutations, async ([path, valid], changes) => {
      const root = { body: structuredClone(valid) };
      for (const [at, value] of changes) {
        const all = places(root);
        const [node, key] = all[at % all.length];
        node[key] = structuredClone(value);
      }
      const response = await errand.post(path, root.body);
      expect(await response.text()).not.toMatch(/"code":(-32603|500)/);
      expect(response.status).toBeLessThan(500);
    }),
    { seed: 20, numRuns: 1000 },
  );
  expect(errand.log()).not.toMatch(/"level":(50|"error")/);
});
