import { expect, test } from "bun:test";
import { once } from "node:events";
import { connect } from "node:net";
import { Random } from "../../scripts/lib/random.ts";
import { startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { requestBytes } from "./raw-http.ts";
import { clientOf, MCP_ACCEPT, metric, rpc, startScripted } from "./support.ts";

const MiB = 2 ** 20;
const never = () => new Promise(() => {});

test("clients that stop reading cost little memory and hold up nobody, and miss nothing when they go on", async () => {
  await using errand = await startScripted();
  const client = clientOf(errand);
  const { id } = await client.run("flood 300");
  const before = await metric(client, "resident_memory_bytes");
  const { host, port } = new URL(errand.url);
  const stalled = Array.from({ length: 20 }, () => connect(port, "127.0.0.1").pause());
  for (const socket of stalled) socket.write(requestBytes({ path: `/tasks/${id}/events`, headers: { host } }));
  await Promise.all(stalled.map((socket) => once(socket, "readable")));
  expect((await client.ended(id)).output).toBe("flooded");
  expect(await metric(client, "streams")).toBe(20);
  // Together they are owed 300 MB.
  expect((await metric(client, "resident_memory_bytes")) - before).toBeLessThan(120 * MiB);

  const [patient, ...gone] = stalled;
  for (const socket of gone) socket.destroy();
  const text = Buffer.concat(await Array.fromAsync(patient)).toString();
  expect(text.match(/^event: step/gm)).toHaveLength(300);
  await until(async () => (await metric(client, "streams")) === 0);
});

test("an MCP client that stops reading is held to its streams, and can still cancel", async () => {
  await using errand = await startScripted({ MAX_STREAMS_PER_CALLER: 3 });
  const client = clientOf(errand);
  const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const started = await errand.post("/mcp", rpc("initialize", hello), MCP_ACCEPT);
  const headers = {
    ...MCP_ACCEPT,
    "content-type": "application/json",
    "mcp-session-id": started.headers.get("mcp-session-id"),
  };
  const call = (id, task) => ({
    ...rpc("tools/call", { name: "run_browser_task", arguments: { task }, _meta: { progressToken: id } }),
    id,
  });
  const { host, port } = new URL(errand.url);
  const stall = (request) => {
    const socket = connect(port, "127.0.0.1").pause();
    socket.write(requestBytes({ path: "/mcp", headers: { host, ...headers }, ...request }));
    return once(socket, "readable").then(() => socket);
  };
  const flooded = await stall({ method: "POST", body: JSON.stringify(call(2, "flood 300")) });
  await until(async () => (await client.get("/tasks?status=succeeded")).length === 1);
  // Of 15 MB of progress, no more than a megabyte was kept for it.
  const text = Buffer.concat(await Array.fromAsync(flooded)).toString();
  expect([text.length < 1.1e6, text.includes("flooded")]).toEqual([true, true]);

  const posts = [3, 4].map((id) => ({ method: "POST", body: JSON.stringify(call(id, "hang")) }));
  const stalled = await Array.fromAsync([{ method: "GET" }, ...posts], stall);
  const refused = await errand.post("/mcp", call(5, "hello"), headers);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "5"]);
  const cancel = { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 3 } };
  expect((await errand.post("/mcp", cancel, headers)).status).toBe(202);
  await until(async () => (await client.get("/tasks?status=canceled")).length === 1);
  await until(async () => (await metric(client, "streams")) === 2);
  for (const socket of stalled) socket.destroy();
  await until(async () => (await metric(client, "streams")) === 0);
});

test("a model that hangs in mid-reply ends at the wall clock, and its connection is dropped", async () => {
  let dropped = false;
  const chunk = (delta, finish_reason) =>
    `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
  const start = (stream) => stream.enqueue(chunk({ content: "Let me" }));
  const finish = { name: "finish", arguments: JSON.stringify({ outcome: "done", answer: "done" }) };
  const model = startSite({
    "/chat/completions": async (request) => {
      const hangs = (await request.text()).includes("please hang");
      const body = hangs
        ? new ReadableStream({ start, cancel: () => (dropped = true) })
        : chunk({ tool_calls: [{ index: 0, id: "1", function: finish }] }, "tool_calls");
      return new Response(body, { headers: { "content-type": "text/event-stream" } });
    },
  });
  await using errand = await startErrand({
    TASK_MODE: "tools",
    MODEL: "openai-compatible/m",
    MODEL_BASE_URL: model.url,
    CONCURRENCY: 1,
  });
  const client = clientOf(errand);
  expect((await client.run("hello")).output).toBe("done");
  expect((await client.run("please hang", { wall_clock_secs: 1 })).error).toContain("wall clock");
  await until(() => dropped || model.requests.length === 1);
  expect((await client.run("hello")).output).toBe("done");
  model.stop();
});

test("a remote agent and a webhook that hang hold up neither the next task nor a stop", async () => {
  const peer = startSite({
    "/.well-known/agent-card.json": () =>
      Response.json({
        name: "slow",
        supportedInterfaces: [{ url: `${peer.url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
        capabilities: {},
        skills: [],
      }),
    "/rpc": never,
    "/hook": never,
  });
  const files = { "remotes.toml": `[[servers]]\nname = "slow"\nserver_type = "a2a"\nurl = "${peer.url}"` };
  const errand = await startScripted({ MCP_SERVERS: "remotes.toml", CONCURRENCY: 1 }, { files });
  const client = clientOf(errand);
  const reached = (wanted) => until(() => peer.requests.some(({ path }) => path === wanted), wanted);
  const stuck = await client.submit("call slow__task");
  await reached("/rpc");
  await client.post(`/a2a/v1/tasks/${stuck}/pushNotificationConfigs`, { url: `${peer.url}/hook` });
  expect((await (await client.cancel(stuck)).json()).status).toBe("canceled");
  await reached("/hook");
  expect((await client.run("call slow__task", { wall_clock_secs: 0.2 })).error).toContain("wall clock");
  expect((await client.run("hello")).output).toBe("hello");
  expect(await errand.stop()).toBe(0);
  peer.stop();
});

test("kill -9 at random moments loses no accepted task, and repeats no side effect", async () => {
  const random = new Random(1);
  const cwd = tempDir();
  const accepted = [];
  for (let life = 0; life < 6; life++) {
    const errand = await startScripted({}, { cwd });
    const submitUntilKilled = async () => {
      for (;;) accepted.push(await clientOf(errand).submit(`pay ${cwd}/ledger`));
    };
    const submitting = Promise.allSettled([submitUntilKilled(), submitUntilKilled()]);
    const enough = accepted.length + 1 + random.below(30);
    await until(() => accepted.length >= enough);
    await Bun.sleep(random.below(40));
    await errand.stop("SIGKILL");
    await submitting;
  }

  await using errand = await startScripted({}, { cwd });
  const client = clientOf(errand);
  await until(async () => (await metric(client, "queue_depth")) + (await metric(client, "tasks_running")) === 0);
  const payments = Object.groupBy((await Bun.file(`${cwd}/ledger`).text()).split("\n"), String);
  for (const id of accepted) {
    const { status, error } = await client.ended(id);
    expect(payments[id]?.length ?? 0).toBeLessThanOrEqual(1);
    if (status !== "succeeded") expect(error).toContain("The server stopped");
    else
      expect([payments[id], await (await client.fetch(`/tasks/${id}/artifacts/receipt.txt`)).text()]).toEqual([
        [id],
        id,
      ]);
  }
  expect((await client.run("hello")).output).toBe("hello");
});
