import { afterAll, describe, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { BINDINGS, refusal } from "./support/clients.ts";
import { readUntil, startAgent } from "./support/server.ts";

const site = startSite({ "/hook": "" });
const errand = await startAgent({ GRPC_ADDR: "127.0.0.1:0", TOKENS: "ann=token-of-ann-0123,bob=token-of-bob-0123" });
const agents = {};
for (const [name, connect] of Object.entries(BINDINGS)) agents[name] = await connect(errand.url, "token-of-ann-0123");
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const said = (item) => item.status?.message?.parts[0].text;
const call = (tool, args) => [{ data: { tool, args } }];

describe.each(Object.keys(BINDINGS))("%s", (binding) => {
  const old = binding.startsWith("0.3");
  const agent = agents[binding];

  test("a finished task has its answer as the status message and as the first artifact", async () => {
    const task = await agent.send("héllo 🌍");
    expect(task).toMatchObject({ kind: "task", status: { state: "completed" }, metadata: { context: "new" } });
    expect(said(task)).toBe("héllo 🌍");
    expect(task.artifacts[0].parts[0].text).toBe("héllo 🌍");
    expect(await agent.get(task.id)).toEqual(task);
    const next = await agent.send("again", { contextId: task.contextId });
    expect(next).toMatchObject({ contextId: task.contextId, metadata: { context: "resumed" } });
  });

  test("a stream is a snapshot, working updates, the answer and a final status", async () => {
    const seen = await Array.fromAsync(agent.stream("work"));
    expect(seen.map((item) => [item.kind, item.status?.state, said(item) ?? item.artifact?.parts[0].text])).toEqual([
      ["task", "submitted", undefined],
      ["status-update", "working", undefined],
      ["status-update", "working", "looking"],
      ["status-update", "working", "demo.greet: Hello, Ada!"],
      ["status-update", "working", "found it"],
      ["artifact-update", undefined, "done"],
      ["status-update", "completed", "done"],
    ]);
    expect(seen.at(-1).metadata.context).toBe("new");
    expect(seen.filter(({ final }) => final)).toEqual(old ? [seen.at(-1)] : []);
  });

  test("a send that does not wait can be followed by many, and canceled once", async () => {
    const { id, status } = await agent.send("hang", { wait: false });
    expect(["submitted", "working"]).toContain(status.state);
    const streams = [agent.subscribe(id), agent.subscribe(id)];
    for (const stream of streams) expect((await stream.next()).value).toMatchObject({ kind: "task", id });
    expect((await agent.cancel(id)).status.state).toBe("canceled");
    for (const stream of streams) expect((await Array.fromAsync(stream)).at(-1).status.state).toBe("canceled");
    expect((await refusal(agent.cancel(id))).name).toBe("TaskNotCancelableError");
  });

  test("a question closes the stream, and its answer finishes the task", async () => {
    const asked = (await Array.fromAsync(agent.stream("ask"))).at(-1);
    expect([asked.status.state, said(asked)]).toEqual(["input-required", "Which code?"]);
    const { taskId } = asked;
    const watcher = agent.subscribe(taskId);
    await readUntil(watcher, ({ kind }) => kind === "task");
    const task = await agent.send("42", { taskId });
    expect(said(task)).toBe("code 42");
    expect(said((await Array.fromAsync(watcher)).at(-1))).toBe("code 42");
    const history = async (length) => (await agent.get(taskId, length)).history?.map(({ parts }) => parts[0].text);
    expect(await history()).toEqual(["ask", "Which code?", "42"]);
    expect(await history(1)).toEqual(["42"]);
    expect(await history(0)).toBeUndefined();
    expect((await refusal(agent.send("43", { taskId }))).name).toBe("UnsupportedOperationError");
  });

  test.each([
    ["fail", "failed", "it broke"],
    ["reject", "rejected", "not my job"],
    ["sign-in", "auth-required", "Sign in first"],
  ])("%s ends %s", async (text, state, reason) => {
    const task = await agent.send(text, { historyLength: 0 });
    expect(task.status.state).toBe(state);
    expect(said(task)).toContain(reason);
    expect(task.history).toBeUndefined();
  });

  test("subscribing to a finished task gives it once on 0.3, and is refused on 1.0", async () => {
    const task = await agent.send("hello");
    const seen = Array.fromAsync(agent.subscribe(task.id));
    if (old) expect(await seen).toEqual([task]);
    else expect((await refusal(seen)).name).toBe("UnsupportedOperationError");
  });

  test("small files come inline and large ones as links", async () => {
    const parts = (await agent.send("files")).artifacts.slice(1).map(({ parts }) => parts[0]);
    expect(parts.find(({ filename }) => filename === "rows.csv").raw).toBe(btoa("a,b\n"));
    const { url } = parts.find(({ filename }) => filename === "big.bin");
    const response = await fetch(url, { headers: { authorization: "Bearer token-of-ann-0123" } });
    expect((await response.bytes()).length).toBe(300_000);
  });

  test("file and data parts reach the runner", async () => {
    const file = { raw: btoa("a note"), filename: "note.txt", mediaType: "application/x-unheard-of" };
    const task = await agent.send([{ text: "inspect this" }, file, { data: { n: [1, null] } }]);
    expect(task.artifacts[0].parts[0].data).toEqual({ file: "a note", data: { n: [1, null] } });
  });

  test("acceptedOutputModes turns data into text and other files into links", async () => {
    const acceptedOutputModes = ["text/*"];
    expect(said(await agent.send('json {"a":1}', { acceptedOutputModes }))).toBe('{"a":1}');
    const seen = await Array.fromAsync(agent.stream("files", { acceptedOutputModes: ["text/plain"] }));
    const rows = seen.find(({ artifact }) => artifact?.parts[0].filename === "rows.csv").artifact.parts[0];
    expect(rows.url).toEndWith("/rows.csv");
  });

  test("a direct call answers with a message, on the streaming method too", async () => {
    const reply = await agent.send(call("demo.greet", { name: "Bo" }), { contextId: binding });
    expect(reply).toMatchObject({ kind: "message", contextId: binding, parts: [{ text: "Hello, Bo!" }] });
    expect((await agent.send(call("demo.echo", { value: [1, { a: "" }] }))).parts[0].data).toEqual([1, { a: "" }]);
    const streamed = await Array.fromAsync(agent.stream(call("demo.bytes")));
    expect(streamed).toMatchObject([
      { kind: "message", parts: [{ raw: "AP/+", mediaType: "application/octet-stream" }] },
    ]);
  });

  test.each([
    ["demo.fail", {}, "no luck"],
    ["demo.nothing", {}, "demo.nothing"],
    ["demo.greet", { name: 7 }, "name"],
  ])("a failing call of %s is a data part", async (tool, args, words) => {
    const { parts } = await agent.send(call(tool, args));
    expect(parts[0].data).toEqual({ error: expect.stringContaining(words), type: expect.any(String) });
  });

  test("webhooks are set, read, listed, served and deleted", async () => {
    const url = `${site.url}/hook`;
    const token = crypto.randomUUID();
    const { id: taskId } = await agent.send("ask", { webhook: { id: "a/1", url, token } });
    const second = await agent.setWebhook(taskId, { url });
    expect(await agent.getWebhook(taskId, "a/1")).toMatchObject({ id: "a/1", url, token });
    expect((await agent.listWebhooks(taskId)).map(({ id }) => id).sort()).toEqual(["a/1", second.id].sort());
    await agent.deleteWebhook(taskId, second.id);
    await agent.deleteWebhook(taskId, second.id);
    expect((await refusal(agent.getWebhook(taskId, second.id))).name).toBe("TaskNotFoundError");
    await agent.send("7", { taskId });
    const last = await until(() => site.requests.find(({ body }) => body.includes(taskId) && /completed/i.test(body)));
    expect(last.headers.get("x-a2a-notification-token")).toBe(token);
  });

  test("a malformed request names the field", async () => {
    expect(await refusal(agent.send("hello", { messageId: "m".repeat(300) }))).toEqual({
      name: "RequestMalformedError",
      message: expect.stringContaining("message.messageId"),
    });
  });

  test("to another caller a task and its webhooks do not exist, and a stranger is refused", async () => {
    const { id } = await agent.send("ask");
    const bob = await BINDINGS[binding](errand.url, "token-of-bob-0123");
    const attempts = [
      () => bob.get(id),
      () => bob.cancel(id),
      () => bob.send("1", { taskId: id }),
      () => Array.fromAsync(bob.subscribe(id)),
      () => bob.setWebhook(id, { url: `${site.url}/hook` }),
      () => bob.getWebhook(id, "a"),
      () => bob.listWebhooks(id),
      () => bob.deleteWebhook(id, "a"),
    ];
    for (const attempt of attempts) expect((await refusal(attempt())).name).toBe("TaskNotFoundError");
    for (const token of [undefined, "wrong"]) {
      const stranger = await BINDINGS[binding](errand.url, token);
      expect((await refusal(stranger.get(id))).message).toMatch(/token/i);
      expect((await refusal(Array.fromAsync(stranger.stream("hello")))).message).toMatch(/token/i);
      expect((await refusal(stranger.extendedCard())).message).toMatch(/token/i);
    }
  });

  test("the extended card is served", async () => {
    expect((await agent.extendedCard()).skills.map(({ id }) => id)).toContain("demo.greet");
  });

  if (old) return;
  test("tasks are listed newest first, filtered and paged", async () => {
    const contextId = crypto.randomUUID();
    const made = [];
    for (const text of ["one", "reject", "three"]) {
      made.unshift(await agent.send(text, { contextId }));
      await until(() => Date.now() > Date.parse(made[0].status.timestamp));
    }
    const ids = ({ tasks }) => tasks.map(({ id }) => id);
    const first = await agent.list({ contextId, pageSize: 2 });
    expect([ids(first), first.totalSize, first.pageSize]).toEqual([[made[0].id, made[1].id], 3, 2]);
    expect(first.tasks[0].artifacts).toBeUndefined();
    const rest = await agent.list({
      contextId,
      pageToken: first.nextPageToken,
      includeArtifacts: true,
      historyLength: 0,
    });
    expect([ids(rest), rest.nextPageToken, rest.tasks[0].history]).toEqual([[made[2].id], undefined, undefined]);
    expect(rest.tasks[0].artifacts[0].parts[0].text).toBe("one");
    expect(ids(await agent.list({ contextId, status: "TASK_STATE_REJECTED" }))).toEqual([made[1].id]);
    expect(ids(await agent.list({ contextId, statusTimestampAfter: made[1].status.timestamp }))).toEqual(ids(first));
    for (const bad of [{ pageSize: 101 }, { pageToken: "nonsense" }]) {
      expect((await refusal(agent.list(bad))).name).toBe("RequestMalformedError");
    }
  });
});
