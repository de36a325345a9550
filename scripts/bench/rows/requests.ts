import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { type Load, runLoad } from "../http/wrk.ts";
import { peerFile } from "../machine.ts";
import type { Entrant } from "../race.ts";
import { type Scene, scaled } from "../scene.ts";
import { ECHO, launch, RPC_HEADERS, rpcBody, Server, sendBody } from "../server.ts";
import type { Goal, Row } from "./row.ts";

const SECONDS = 3;
const TASKS_TO_GET = 1000;

const PEERS = {
  "SDK with Express on Node": ["node", "express"],
  "SDK with Express on Bun": [process.execPath, "express"],
  "SDK with Bun.serve": [process.execPath, "bare"],
};

/** Against the SDK as it is documented. A request is under 1% of a browser task, so these goals only guard against a fall. */
const onBun = (times: number): Goal[] => [{ times, against: "Express on Bun" }];

/** Each server's JSON-RPC URL, by its name. */
async function startServers({ stack, options }: Scene): Promise<Map<string, string>> {
  const errand = await Server.start(stack, { ...ECHO, TASK_MODE: "tools" });
  const urls = new Map([["Errand", `${errand.url}/a2a/v1`]]);
  if (options.alone) return urls;
  // There it finds the peers' packages.
  const script = peerFile("sdk-echo.mts");
  copyFileSync(join(import.meta.dir, "../http/sdk-echo.ts"), script);
  for (const [name, [runtime = "", binding = ""]] of Object.entries(PEERS)) {
    const env = (): Record<string, string | undefined> => ({ PATH: process.env.PATH, NODE_ENV: "production" });
    urls.set(name, (await launch(stack, [runtime, script, binding], { ready: /^(http:\S+)\n/m, env })).found);
  }
  return urls;
}

function requestRow(facts: Pick<Row, "id" | "title" | "goals">, loadFor: (url: string) => Promise<Load>): Row {
  return {
    ...facts,
    unit: "requests/s",
    warmUps: 1,
    rounds: 5,
    async enter(scene) {
      const entrants: Entrant[] = [];
      for (const [name, url] of await startServers(scene)) {
        const load = await loadFor(url);
        entrants.push({ name, measure: () => runLoad(url, load, scaled(scene, SECONDS)) });
      }
      return entrants;
    },
  };
}

export const sendMessage = requestRow(
  { id: "message", title: "Send answered by a trivial tool", goals: onBun(1.2) },
  async () => ({ body: sendBody({ data: { tool: "bench.echo", args: { text: "KEY" } } }, "KEY"), holds: "ROLE_AGENT" }),
);

export const sendTask = requestRow(
  {
    id: "send",
    title: "Send that makes a stored task",
    goals: onBun(0.6),
  },
  async () => ({ body: sendBody({ text: "KEY" }, "KEY"), holds: "TASK_STATE_COMPLETED" }),
);

export const getTask = requestRow({ id: "get", title: "GetTask", goals: onBun(1.2) }, async (url) => {
  const ids = await Array.fromAsync({ length: TASKS_TO_GET }, async () => {
    const body = sendBody({ text: "Hello" }, crypto.randomUUID());
    return (await (await fetch(url, { method: "POST", headers: RPC_HEADERS, body })).json()).result.task.id;
  });
  return { body: rpcBody("GetTask", { id: "KEY" }), holds: "TASK_STATE_COMPLETED", ids };
});
