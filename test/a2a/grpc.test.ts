import { afterAll, expect, test } from "bun:test";
import { SendMessageRequest } from "@a2a-js/sdk";
import { A2AService } from "@a2a-js/sdk/server/grpc";
import * as grpc from "@grpc/grpc-js";
import { certificateFor } from "../net/support.ts";
import { runErrand } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { message, startAgent } from "./support/server.ts";

const errand = await startAgent({ GRPC_ADDR: "127.0.0.1:0", MAX_STREAMS_PER_CALLER: 1 });
afterAll(() => errand.stop());

const Stub = grpc.makeGenericClientConstructor(A2AService, "A2AService");

function connect(server, credentials = grpc.credentials.createInsecure(), options = {}) {
  const stub = new Stub(server.urls.grpc, credentials, options);
  const request = (text, more) => SendMessageRequest.fromJSON({ message: message(text, more) });
  return {
    /** Gives the result, or the error. */
    send: (text, more, headers = {}) =>
      new Promise((resolve) =>
        stub.sendMessage(request(text, more), grpc.Metadata.fromHttp2Headers(headers), (error, reply) =>
          resolve(error ?? reply.payload.value),
        ),
      ),
    stream: (text) => stub.sendStreamingMessage(request(text)).on("error", () => {}),
    [Symbol.dispose]: () => stub.close(),
  };
}

const answerOf = (task) => task.status.message.parts[0].content.value;

test("with no token, a direct loopback caller is served and a forwarded one is not", async () => {
  using client = connect(errand);
  expect(answerOf(await client.send("hi"))).toBe("hi");
  expect((await client.send("hi", {}, { via: "1.1 proxy" })).code).toBe(grpc.status.UNAUTHENTICATED);
});

test("another version, a part with no content and deep nesting are refused", async () => {
  using client = connect(errand);
  expect((await client.send("hi", {}, { "a2a-version": "0.3" })).code).toBe(grpc.status.UNIMPLEMENTED);
  expect(await client.send("", { parts: [{}] })).toMatchObject({
    code: grpc.status.INVALID_ARGUMENT,
    details: expect.stringContaining("message.parts[0]"),
  });
  const data = JSON.parse(`${"[".repeat(70)}${"]".repeat(70)}`);
  expect((await client.send("", { parts: [{ data }] })).details).toContain("levels deep");
});

test("a tool that returns nothing gives a null data part", async () => {
  using client = connect(errand);
  const reply = await client.send("", { parts: [{ data: { tool: "demo.echo" } }] });
  expect(reply.parts[0].content).toEqual({ $case: "data", value: null });
});

test("a stream counts towards the caller's limit until it is dropped, and a refused one starts no task", async () => {
  using client = connect(errand);
  const stream = client.stream("hang");
  await new Promise((resolve) => stream.once("data", resolve));
  const open = (contextId) => errand.post("/message:stream", { message: message("hi", { contextId }) });
  expect((await open("refused")).status).toBe(429);
  expect((await (await errand.fetch("/a2a/v1/tasks?contextId=refused")).json()).totalSize).toBe(0);
  stream.cancel();
  await until(async () => (await open()).ok);
});

test("at shutdown an open stream still gets its final status", async () => {
  const server = await startAgent({ GRPC_ADDR: "127.0.0.1:0", NO_RETRY: 1 });
  using client = connect(server);
  const said = [];
  const exited = Promise.withResolvers();
  for await (const { payload } of client.stream("hang")) {
    said.push(payload.value.status.message?.parts[0].content.value);
    if (said.at(-1) === "hanging") exited.resolve(server.stop());
  }
  expect(said.at(-1)).toContain("server stopped");
  expect(await exited.promise).toBe(0);
});

test("TLS and client certificates hold for gRPC too", async () => {
  const [own, friend, stranger] = await Promise.all(["localhost", "friend", "stranger"].map(certificateFor));
  const settings = { TLS_CERT: own.path, TLS_KEY: own.tls.key.name, TLS_CLIENT_CA: friend.path };
  await using server = await startAgent({ GRPC_ADDR: "127.0.0.1:0", ...settings });
  const read = async (file) => file && Buffer.from(await file.bytes());
  const sendAs = async ({ key, cert }) => {
    const credentials = grpc.credentials.createSsl(await read(own.tls.cert), await read(key), await read(cert));
    using client = connect(server, credentials, { "grpc.ssl_target_name_override": "localhost" });
    return await client.send("hi");
  };
  expect(answerOf(await sendAs(friend.tls))).toBe("hi");
  using plain = connect(server);
  for (const refused of [await sendAs(stranger.tls), await sendAs({}), await plain.send("hi")]) {
    expect(refused).toBeInstanceOf(Error);
  }
  const tls = { ...friend.tls, ca: own.tls.cert, serverName: "localhost" };
  const card = await (await server.fetch("/.well-known/agent-card.json", { tls })).json();
  expect([card.security, card.securitySchemes.mtls.type]).toEqual([[{ mtls: [] }], "mutualTLS"]);
});

test("a port that is taken stops start-up, naming the setting", async () => {
  const settings = { TASK_MODE: "tools", HTTP_ADDR: "127.0.0.1:0", GRPC_ADDR: errand.urls.grpc };
  const { code, stderr } = await runErrand(["serve"], { settings });
  expect([code, stderr]).toEqual([1, expect.stringContaining("ERRAND_GRPC_ADDR")]);
});
