import { afterAll, describe, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { envelope, events, message, oldMessage, readUntil, rpc, startAgent, V1 } from "./support/server.ts";

const errand = await startAgent({ A2A_ADDR: "127.0.0.1:0" });
afterAll(() => errand.stop());

const post = async (path, body, headers) => await (await errand.post(path, body, headers)).json();
const send = async (text, more) => (await rpc(errand, "SendMessage", { message: message(text), ...more })).result.task;
const stateOf = async (id) => (await rpc(errand, "GetTask", { id })).result.status.state;

describe("versions", () => {
  test("with no version named, a 1.0 result also has the task's fields", async () => {
    const { result } = await post("/a2a/v1", envelope("sendMessage", { message: message("hi") }));
    expect(result).toEqual({ task: result.task, ...result.task });
    expect(result.status.message.parts[0].text).toBe("hi");
  });

  test.each([
    ["/a2a/v1", { "a2a-version": "1.0.1" }],
    ["/a2a/v1/?A2A-Version=1.0", {}],
  ])("with one named at %s, it has only the wrapper", async (path, headers) => {
    const { result } = await post(path, envelope("SendMessage", { message: message("hi") }), headers);
    expect(Object.keys(result)).toEqual(["task"]);
    expect(JSON.stringify(result)).not.toContain('"kind"');
  });

  test.each([
    ["/a2a", "tasks/get", "1.0", -32009],
    ["/a2a/", "tasks/get", "0.3.0", -32001],
    ["/a2a/v1", "GetTask", "0.3", -32009],
    ["/a2a/v1", "GetTask", "1.01", -32009],
    ["/a2a/v1", "GetTask", "", -32001],
    ["/a2a/v1", "tasks/get", "", -32601],
    ["/a2a", "GetTask", "", -32601],
    ["/a2a/v1", "constructor", "", -32601],
  ])("%s, %s, version %p: %d", async (path, method, version, code) => {
    expect((await post(path, envelope(method, { id: "x" }), { "a2a-version": version })).error.code).toBe(code);
  });

  test("a task made in one version is the same task in the other, and on the A2A port", async () => {
    const { id } = await send("hi");
    const body = JSON.stringify(envelope("tasks/get", { id }));
    const { result } = await (await fetch(`${errand.urls.a2a}/a2a`, { method: "POST", body })).json();
    expect(result).toMatchObject({ kind: "task", id, status: { state: "completed" } });
  });
});

describe("JSON-RPC", () => {
  test.each([
    ["{", -32700, null],
    ["", -32700, null],
    ["[]", -32600, null],
    ['{"jsonrpc":"1.0","id":4,"method":"GetTask"}', -32600, 4],
    ['{"jsonrpc":"2.0","id":"a"}', -32600, "a"],
    ['{"jsonrpc":"2.0","id":{},"method":"GetTask"}', -32600, null],
    ['{"jsonrpc":"2.0","id":0,"method":"GetTask","params":[]}', -32602, 0],
  ])("the body %p gives %d", async (body, code, id) => {
    const response = await errand.fetch("/a2a/v1", { method: "POST", body });
    expect([response.status, await response.json()]).toMatchObject([200, { jsonrpc: "2.0", id, error: { code } }]);
  });

  test("1.0 errors have a reason, and name the field", async () => {
    const { error } = await rpc(errand, "SendMessage", { message: message("hi", { role: "nope" }) });
    expect(error.message).toBe("message.role: expected one of ROLE_USER, ROLE_AGENT.");
    expect(error.data[1].fieldViolations[0].field).toBe("message.role");
    expect((await rpc(errand, "GetTask", { id: "x" })).error.data).toEqual([
      { "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason: "TASK_NOT_FOUND", domain: "a2a-protocol.org" },
    ]);
  });

  test("a contextId that is not the task's is refused", async () => {
    const { id } = await send("ask");
    const reply = await rpc(errand, "SendMessage", { message: message("1", { taskId: id, contextId: "other" }) });
    expect(reply.error.code).toBe(-32602);
    expect(await stateOf(id)).toBe("TASK_STATE_INPUT_REQUIRED");
  });

  test("an answer that looks like a tool call is still an answer", async () => {
    const { id: taskId } = await send("ask");
    const parts = [{ data: { tool: "demo.fail" } }];
    const { result } = await rpc(errand, "SendMessage", { message: message("", { taskId, parts }) });
    expect(result.task).toMatchObject({ id: taskId, status: { state: "TASK_STATE_COMPLETED" } });
  });
});

describe("HTTP+JSON", () => {
  test.each([
    ["/message:send", "application/a2a+json", "application/a2a+json"],
    ["/a2a/v1/message:send", "application/json", "application/json"],
    ["/message%3Asend", "application/x-www-form-urlencoded", "application/json"],
  ])("%s takes %s", async (path, type, replyType) => {
    const response = await errand.post(path, { message: message("hi") }, { "content-type": type });
    expect(response.headers.get("content-type")).toStartWith(replyType);
    expect(Object.keys(await response.json())).toEqual(["task"]);
  });

  test("the root stream route has no envelope", async () => {
    const seen = await Array.fromAsync(events(await errand.post("/message:stream", { message: message("hi") })));
    expect(seen.flatMap(({ data }) => Object.keys(data))).toEqual([
      "task",
      "statusUpdate",
      "artifactUpdate",
      "statusUpdate",
    ]);
  });

  test.each([
    ["POST", "/message:send", "{", 400, "INVALID_PARAMS"],
    ["POST", "/message:send", "null", 400, "INVALID_PARAMS"],
    ["POST", "/messageXYZ", "{}", 404, undefined],
    ["GET", "/a2a/v1/message:send", undefined, 405, undefined],
    ["GET", "/a2a/v1/tasks/none", undefined, 404, "TASK_NOT_FOUND"],
    ["POST", "/a2a/v1/tasks/none:cancel", "null", 404, "TASK_NOT_FOUND"],
    ["GET", "/a2a/v1/tasks/none:subscribe", undefined, 404, "TASK_NOT_FOUND"],
    ["GET", "/a2a/v1/tasks?historyLength=-1", undefined, 400, "INVALID_PARAMS"],
    ["GET", "/a2a/v1/tasks?statusTimestampAfter=yesterday", undefined, 400, "INVALID_PARAMS"],
    ["GET", "/a2a/v1/tasks?A2A-Version=0.3", undefined, 400, "VERSION_NOT_SUPPORTED"],
  ])("%s %s with %p gives %d", async (method, path, body, code, reason) => {
    const response = await errand.fetch(path, { method, body });
    const { error } = await response.json();
    expect([response.status, error.code, error.details[0]?.reason]).toEqual([code, code, reason]);
  });

  test("a body of another media type gives 415", async () => {
    const response = await errand.post("/message:send", { message: message("hi") }, { "content-type": "text/plain" });
    expect([response.status, (await response.json()).error.details[0].reason]).toEqual([
      415,
      "CONTENT_TYPE_NOT_SUPPORTED",
    ]);
  });

  test("an empty list has all four keys", async () => {
    const page = await (await errand.fetch("/a2a/v1/tasks?context_id=none&include_artifacts=true")).json();
    expect(page).toEqual({ tasks: [], nextPageToken: "", pageSize: 50, totalSize: 0 });
  });
});

describe("what a request may choose", () => {
  test("not a tenant", async () => {
    const refusals = [
      await rpc(errand, "SendMessage", { tenant: "acme", message: message("hi") }),
      await rpc(errand, "GetExtendedAgentCard", { tenant: "acme" }),
      await post("/a2a/v1/acme/message:send", { message: message("hi") }),
      await (await errand.fetch("/a2a/v1/tasks?tenant=acme")).json(),
    ];
    for (const { error } of refusals) expect(error.message).toStartWith("tenant: ");
  });

  test("an output schema", async () => {
    const outputSchema = { type: "object", required: ["schema"] };
    const ask = (text, metadata) => rpc(errand, "SendMessage", { message: message(text, { metadata }) });
    const { result } = await ask("schema", { outputSchema });
    expect(result.task.artifacts[0].parts[0].data).toEqual({ schema: outputSchema });
    expect((await ask("schema", { outputSchema: "object" })).error.message).toContain("message.metadata.outputSchema");
  });
});

describe("coming back to a stream", () => {
  const subscribe = async (id, lastEventId) => {
    const headers = { ...V1, ...(lastEventId && { "last-event-id": lastEventId }) };
    return await errand.fetch(`/a2a/v1/tasks/${id}:subscribe`, { headers });
  };
  const gist = ({ data: { task, statusUpdate, artifactUpdate } }) =>
    task
      ? `task with ${task.artifacts?.flatMap(({ parts }) => parts.map(({ text }) => text)) ?? "nothing"}`
      : ((artifactUpdate?.artifact ?? statusUpdate.status.message)?.parts[0].text ?? statusUpdate.status.state);

  test("a disconnect cancels nothing, and Last-Event-ID gives just what was missed", async () => {
    const gate = Promise.withResolvers();
    const site = startSite({ "/": () => gate.promise });
    const first = events(await errand.post("/message:stream", { message: message(`gated ${site.url}`) }));
    const seen = await readUntil(first, (event) => gist(event) === "before");
    await first.return();
    const { id } = seen[0].data.task;
    await until(async () => (await rpc(errand, "GetTask", { id })).result.artifacts);

    const [fresh, resumed] = [events(await subscribe(id)), events(await subscribe(id, seen.at(-1).id))];
    expect(gist((await fresh.next()).value)).toBe("task with a");
    gate.resolve("");
    const missed = await Array.fromAsync(resumed);
    expect(missed.map(gist)).toEqual(["task with nothing", "a", "b", "after", "through", "through"]);
    expect(await Array.fromAsync(fresh)).toEqual(missed.slice(2));
    await site.stop();

    // The task may finish while its caller is away.
    expect(await Array.fromAsync(events(await subscribe(id, seen.at(-1).id)))).toEqual(missed);
    for (const [lastEventId, reason] of [
      [missed.at(-1).id, "UNSUPPORTED_OPERATION"],
      ["999", "INVALID_PARAMS"],
      ["abc", "INVALID_PARAMS"],
    ]) {
      expect((await (await subscribe(id, lastEventId)).json()).error.details[0].reason).toBe(reason);
    }
  });

  test("on 0.3, a replay runs past a question that has been answered", async () => {
    const { id } = (await rpc(errand, "message/send", { message: oldMessage("ask") })).result;
    await rpc(errand, "message/send", { message: oldMessage("5", { taskId: id }) });
    const response = await errand.post("/a2a", envelope("tasks/resubscribe", { id }), { "last-event-id": "0" });
    const statuses = (await Array.fromAsync(events(response))).map(({ data }) => data.result).filter((r) => r.status);
    expect(statuses.map(({ status }) => status.state)).toContain("input-required");
    expect(statuses.filter(({ final }) => final).map(({ status }) => status.state)).toEqual(["completed"]);
  });

  test("a caller who drops a waiting send leaves the task running", async () => {
    const contextId = crypto.randomUUID();
    const leave = new AbortController();
    const body = JSON.stringify({ message: message("hang", { contextId }) });
    const waiting = errand.fetch("/message:send", { method: "POST", body, signal: leave.signal }).catch(() => {});
    const query = { contextId, status: "TASK_STATE_WORKING" };
    const { id } = await until(async () => (await rpc(errand, "ListTasks", query)).result.tasks[0]);
    leave.abort();
    await waiting;
    await send("hi");
    expect((await rpc(errand, "CancelTask", { id })).result.status.state).toBe("TASK_STATE_CANCELED");
  });
});

test("a full queue is a 429 with Retry-After on both HTTP bindings", async () => {
  await using small = await startAgent({ CONCURRENCY: 1, MAX_QUEUED: 1 });
  const params = () => ({ message: message("hang"), configuration: { returnImmediately: true } });
  await until(async () => (await rpc(small, "SendMessage", params())).error);
  for (const [path, body] of [
    ["/a2a/v1", envelope("SendMessage", params())],
    ["/message:stream", params()],
  ]) {
    const response = await small.post(path, body);
    expect(response.status).toBe(429);
    expect(Number(response.headers.get("retry-after"))).toBeGreaterThan(0);
  }
});
