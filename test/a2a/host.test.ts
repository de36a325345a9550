import { expect, test } from "bun:test";
import { tempDir } from "../support/errand.ts";
import { conformanceHost } from "./conformance-host.ts";
import { BINDINGS } from "./support/clients.ts";

test("a host's own rule, runner and main skill replace the standard ones", async () => {
  await using host = conformanceHost({ dataDir: tempDir(), logLevel: "silent" });
  const agent = await BINDINGS["1.0 JSON-RPC"]((await host.listen(0)).url);
  const reply = await agent.send("hi", { messageId: "tck-message-response" });
  expect(reply).toMatchObject({ kind: "message", parts: [{ text: "Direct message response" }] });
  const task = await agent.send([{ data: { tool: "host.reply" } }]);
  expect(task.status.message.parts[0].text).toBe("Hello from TCK");
  expect((await agent.extendedCard()).skills.map(({ id }) => id)).toEqual(["scenarios", "host.reply"]);
});
