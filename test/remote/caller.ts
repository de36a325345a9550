import { startErrand } from "../support/errand.ts";
import { until } from "../support/wait.ts";

/** The task is a JSON list of calls, and the answer the list of what each gave or threw. */
const SCRIPT = `export default async (task, ctx) => {
  const results = [];
  for (const [name, args] of JSON.parse(task)) {
    if (name === "together") results.push(await Promise.all(args.map((call) => ctx.call(...call))));
    else results.push(name === "ask" ? await ctx.ask(args) : await ctx.call(name, args).catch((error) => ({ threw: error.message })));
  }
  return JSON.stringify(results);
};`;

export function toml(servers) {
  const value = (item) =>
    item.constructor === Object
      ? `{ ${Object.entries(item).map(([key, inner]) => `${JSON.stringify(key)} = ${value(inner)}`)} }`
      : JSON.stringify(item);
  const entry = (server) => Object.entries(server).map(([key, item]) => `${key} = ${value(item)}\n`);
  return servers.map((server) => `[[servers]]\n${entry(server).join("")}`).join("\n");
}

export function connected(errand, remotes) {
  return until(() => errand.log().match(/"Connected to /g)?.length >= remotes);
}

/** An Errand whose script calls these remotes. */
export async function startCaller(servers, settings = {}, options = {}) {
  const errand = await startErrand(
    { TASK_MODE: "tools", HEADLESS_SCRIPT: "script.js", MCP_SERVERS: "servers.toml", ...settings },
    { files: { "script.js": SCRIPT, "servers.toml": toml(servers) }, ...options },
  );
  const get = async (id) => await (await errand.fetch(`/tasks/${id}`)).json();
  const start = async (calls, more) =>
    (await (await errand.post("/tasks", { task: JSON.stringify(calls), ...more })).json()).id;
  async function finish(id) {
    await (await errand.fetch(`/tasks/${id}/events`)).text();
    const task = await get(id);
    return { ...task, results: task.output && JSON.parse(task.output) };
  }
  const run = async (calls, more) => await finish(await start(calls, more));
  return {
    ...errand,
    start,
    finish,
    run,
    call: async (name, args) => (await run([[name, args]])).results[0],
    cancel: (id) => errand.fetch(`/tasks/${id}`, { method: "DELETE" }),
    reaches: (id, status) => until(async () => (await get(id)).status === status),
    file: async (id, name) => await (await errand.fetch(`/tasks/${id}/artifacts/${name}`)).bytes(),
    /** Everything that an A2A caller is streamed while the calls run. */
    async stream(calls) {
      const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text: JSON.stringify(calls) }] };
      return await (await errand.post("/a2a/v1/message:stream", { message })).text();
    },
  };
}
