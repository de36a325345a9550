// An echo agent on the official A2A SDK, with its tasks in memory. A data part gets a Message, and text a Task.
// The argument is `express`, the SDK's own binding, or `bare`, its JSON-RPC handler straight on Bun.serve.
import type { AddressInfo } from "node:net";
import { AgentCard, Message, Task, TaskState } from "@a2a-js/sdk";
import * as sdk from "@a2a-js/sdk/server";
import { jsonRpcHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";

const executor: sdk.AgentExecutor = {
  async execute({ userMessage, taskId, contextId }, bus) {
    const content = userMessage.parts[0]?.content;
    const isCall = content?.$case === "data";
    const parts = [{ text: isCall ? content.value.args.text : content?.value }];
    const message = { messageId: crypto.randomUUID(), role: "ROLE_AGENT", contextId, parts };
    if (isCall) bus.publish(sdk.AgentEvent.message(Message.fromJSON(message)));
    else {
      // The least that the SDK allows: one event, with the task already finished.
      const status = { state: TaskState.TASK_STATE_COMPLETED, message, timestamp: new Date().toISOString() };
      const task = Task.fromJSON({ id: taskId, contextId, status, artifacts: [{ artifactId: "answer", parts }] });
      bus.publish(sdk.AgentEvent.task({ ...task, history: [userMessage] }));
    }
    bus.finished();
  },
  async cancelTask() {},
};

const card = AgentCard.fromJSON({
  name: "Echo",
  capabilities: {},
  supportedInterfaces: [{ url: "http://127.0.0.1/", protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
});
const requestHandler = new sdk.DefaultRequestHandler(card, new sdk.InMemoryTaskStore(), executor);

if (process.argv[2] === "express") {
  const app = express().disable("etag").disable("x-powered-by");
  app.use(jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
  const server = app.listen(0, "127.0.0.1", () => {
    process.stderr.write(`http://127.0.0.1:${(server.address() as AddressInfo).port}/\n`);
  });
} else {
  const transport = new sdk.JsonRpcTransportHandler(requestHandler);
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const context = new sdk.ServerCallContext({ requestedVersion: request.headers.get("a2a-version") ?? undefined });
      return Response.json(await transport.handle(await request.json(), context));
    },
  });
  process.stderr.write(`${server.url}\n`);
}
