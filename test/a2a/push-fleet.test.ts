import { expect, test } from "bun:test";
import { webhookNotifications } from "../../src/api/a2a/notifications.ts";
import { createApp } from "../../src/app.ts";
import { textMessage } from "../../src/core/message.ts";
import { createLogger } from "../../src/log.ts";
import { withDefaults } from "../../src/read-settings.ts";
import { CURSORS, WEBHOOKS } from "../../src/tasks/push/webhook.ts";
import { Webhooks } from "../../src/tasks/push/webhooks.ts";
import { startRetention } from "../../src/tasks/retention.ts";
import { tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";

/** One store and one set of claims, for as many nodes as a test makes. */
async function startStore(more = {}) {
  const settings = withDefaults({ taskMode: "tools", dataDir: tempDir(), policyAllowPrivateNetwork: true, ...more });
  const app = await createApp({
    settings,
    env: {},
    log: await createLogger("silent"),
    role: "server",
    runner: () => "done",
  });
  await app.queue.start();
  const { service, queue, store } = app;
  const deps = {
    ...app,
    records: store.records,
    exclusively: queue.exclusively,
    deliveries: webhookNotifications(service, 0),
  };
  const submit = async (node, url) => {
    const task = await service.submit("ann", { message: textMessage("user", "hi") });
    await node.set(task, { config: { url }, version: "1.0", baseUrl: url });
  };
  return {
    ...app,
    newNode: () => new Webhooks(deps),
    submit,
    count: async (name) => (await store.records.list(name, "")).length,
  };
}

test("one node delivers at a time, and another takes over from the event that was under way", async () => {
  const site = startSite({ "/": () => (site.requests.length === 2 ? new Promise(() => {}) : "") });
  await using app = await startStore();
  const [first, second] = [app.newNode(), app.newNode()];
  await app.submit(first, site.url);
  await second.resume();
  await until(() => site.requests.length === 2);
  await first.close();
  await second.resume();
  await until(async () => (await app.count(CURSORS)) === 0);
  const kinds = site.requests.map(({ body }) => Object.keys(JSON.parse(body))[0]);
  expect(kinds).toEqual(["statusUpdate", "artifactUpdate", "artifactUpdate", "statusUpdate"]);
  await site.stop();
});

test("a webhook and its retries go with the task", async () => {
  const site = startSite({ "/": () => new Response(null, { status: 500 }) });
  await using app = await startStore({ retentionSecs: 1 });
  const node = app.newNode();
  await app.submit(node, site.url);
  expect(await app.count(WEBHOOKS)).toBe(1);
  const stop = startRetention(app, (id) => node.drop(id));
  await until(async () => (await app.count(WEBHOOKS)) + (await app.count(CURSORS)) === 0);
  stop();
  await site.stop();
});
