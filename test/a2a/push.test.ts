import { afterAll, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { events, message, oldMessage, rpc, startAgent } from "./support/server.ts";

const errand = await startAgent();
afterAll(() => errand.stop());

/** `answer` gives the status for the nth request, or a whole response. */
function startWebhook(answer = () => 200) {
  const site = startSite({
    async "/hook"() {
      const reply = await answer(site.requests.length);
      return typeof reply === "number" ? new Response(null, { status: reply }) : reply;
    },
  });
  const bodies = () => site.requests.map(({ body }) => JSON.parse(body));
  const finished = () => until(() => /completed/i.test(site.requests.at(-1)?.body));
  return { ...site, url: `${site.url}/hook`, bodies, finished, [Symbol.asyncDispose]: site.stop };
}

async function send(server, text, taskPushNotificationConfig) {
  const params = { message: message(text), configuration: { taskPushNotificationConfig } };
  return (await rpc(server, "SendMessage", params)).result.task;
}

/** What a stream would have carried after its snapshot. */
async function updatesOf(server, id) {
  const response = await server.fetch(`/a2a/v1/tasks/${id}:subscribe`, { headers: { "last-event-id": "0" } });
  return (await Array.fromAsync(events(response))).slice(1).map(({ data }) => data);
}

test("1.0 gets every update in order, with the caller's token and credentials", async () => {
  await using hook = startWebhook();
  const authentication = { scheme: "Basic", credentials: "YTpi" };
  const { id } = await send(errand, "work", { url: hook.url, token: "t0ken", authentication });
  await hook.finished();
  expect(hook.bodies()).toEqual(await updatesOf(errand, id));
  expect(hook.requests[0].headers.toJSON()).toMatchObject({
    "content-type": "application/a2a+json",
    "x-a2a-notification-token": "t0ken",
    authorization: "Basic YTpi",
  });
});

test("0.3 gets the whole task as it stood at each change of state", async () => {
  await using hook = startWebhook();
  const pushNotificationConfig = { url: hook.url, authentication: { schemes: ["Bearer"], credentials: "abc" } };
  const params = { message: oldMessage("work"), configuration: { pushNotificationConfig } };
  const task = (await rpc(errand, "message/send", params)).result;
  await hook.finished();
  expect(hook.bodies()).toMatchObject([{ kind: "task", status: { state: "working" } }, task]);
  expect(hook.requests[0].headers.toJSON()).toMatchObject({
    "content-type": "application/json",
    authorization: "Bearer abc",
  });
  const { result } = await rpc(errand, "tasks/pushNotificationConfig/get", { id: task.id });
  expect(result).toEqual({ taskId: task.id, pushNotificationConfig: { ...pushNotificationConfig, id: task.id } });
});

test("a webhook set after the end gets the final status", async () => {
  await using hook = startWebhook();
  const { id } = await send(errand, "hi");
  await errand.post(`/a2a/v1/tasks/${id}/pushNotificationConfigs`, { url: hook.url });
  await hook.finished();
  expect(hook.bodies()).toEqual((await updatesOf(errand, id)).slice(-1));
});

test("a failed try is repeated before the next event, a refused body is passed over, and no redirect is followed", async () => {
  await using elsewhere = startWebhook();
  await using hook = startWebhook((n) => [503, Response.redirect(elsewhere.url, 307), 200, 413][n - 1] ?? 200);
  const { id } = await send(errand, "hi", { url: hook.url });
  await hook.finished();
  const updates = await updatesOf(errand, id);
  expect(hook.bodies()).toEqual([updates[0], updates[0], ...updates]);
  expect(elsewhere.requests).toEqual([]);
});

test("a webhook that says it is gone gets nothing more", async () => {
  await using hook = startWebhook(() => 410);
  const { id } = await send(errand, "work", { url: hook.url });
  await until(() => new RegExp(`${id}.*HTTP 410.*Gave up on a webhook`).test(errand.log()));
  expect(hook.requests).toHaveLength(1);
});

test("delivery goes on where it stopped after kill -9, under the policy of that time", async () => {
  let down = true;
  await using hook = startWebhook((n) => (n > 1 && down ? 500 : 200));
  await using barred = startWebhook(() => 500);
  const first = await startAgent();
  const { id } = await send(first, "work", { url: hook.url });
  await send(first, "hi", { url: barred.url.replace("127.0.0.1", "localhost") });
  await until(() => hook.requests.length > 2 && barred.requests.length > 0);
  await first.stop("SIGKILL");
  down = false;

  await using second = await startAgent({ POLICY_DOMAIN_ALLOWLIST: "127.0.0.1" }, { cwd: first.cwd });
  await hook.finished();
  const [delivered, retried, ...rest] = await updatesOf(second, id);
  const tries = hook.requests.length - rest.length - 1;
  expect(hook.bodies()).toEqual([delivered, ...Array(tries).fill(retried), ...rest]);
  await until(() => /not on the allow-list.*Gave up on a webhook/.test(second.log()));
});

test("webhooks that hang delay neither tasks nor other webhooks", async () => {
  await using server = await startAgent();
  await using dead = startWebhook(() => new Promise(() => {}));
  await using live = startWebhook();
  // More than the runtime sends at once.
  for (let batch = 0; batch < 10; batch++) {
    await Promise.all(Array.from({ length: 30 }, () => send(server, "hi", { url: dead.url })));
  }
  await send(server, "hi", { url: live.url });
  await live.finished();
  expect(dead.requests.length).toBeLessThan(100);
});

test("a deleted webhook gets nothing more, and a replaced one gets what is still due", async () => {
  await using failing = startWebhook(() => 500);
  await using deleted = startWebhook();
  await using replacement = startWebhook();
  const { id: taskId } = await send(errand, "ask", { id: "a", url: failing.url });
  await rpc(errand, "CreateTaskPushNotificationConfig", { taskId, id: "b", url: deleted.url });
  await rpc(errand, "DeleteTaskPushNotificationConfig", { taskId, id: "b" });
  await rpc(errand, "CreateTaskPushNotificationConfig", { taskId, id: "a", url: replacement.url });
  await rpc(errand, "SendMessage", { message: message("1", { taskId }) });
  await replacement.finished();
  expect(replacement.bodies()).toEqual(await updatesOf(errand, taskId));
  expect(deleted.requests).toEqual([]);
});

test("a task has at most 16 webhooks, even when they are set at once, and they are paged", async () => {
  await using hook = startWebhook();
  const { id: taskId } = await send(errand, "ask");
  const create = () => rpc(errand, "CreateTaskPushNotificationConfig", { taskId, url: hook.url });
  const replies = await Promise.all(Array.from({ length: 20 }, create));
  expect(replies.filter(({ error }) => error?.message.includes("at most 16")).length).toBe(4);
  const page = async (pageToken) =>
    (await rpc(errand, "ListTaskPushNotificationConfigs", { taskId, pageSize: 10, pageToken })).result;
  const first = await page("");
  const second = await page(first.nextPageToken);
  expect([new Set([...first.configs, ...second.configs].map(({ id }) => id)).size, second.nextPageToken]).toEqual([
    16,
    "",
  ]);
});

test("a config that could never be served is refused before a task is made", async () => {
  await using hook = startWebhook();
  await using strict = await startAgent({ POLICY_DOMAIN_ALLOWLIST: "" });
  for (const [server, config, words] of [
    [strict, { url: hook.url }, "private address"],
    [errand, { url: errand.url }, "own port"],
    [errand, { url: "hook" }, "not a URL"],
    [errand, { url: hook.url, token: "a\r\nb: c" }, "token"],
  ]) {
    const contextId = crypto.randomUUID();
    const params = { message: message("hi", { contextId }), configuration: { taskPushNotificationConfig: config } };
    expect((await rpc(server, "SendMessage", params)).error).toMatchObject({
      code: -32602,
      message: expect.stringContaining(words),
    });
    expect((await rpc(server, "ListTasks", { contextId })).result.totalSize).toBe(0);
  }
});
