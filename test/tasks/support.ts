import { startErrand } from "../support/errand.ts";
import { until } from "../support/wait.ts";

/** A script that runs each task's text as a function body, so that a test's script stands in the test. */
const EVALUATOR = `const AsyncFunction = (async () => {}).constructor;
export default (task, ctx) => new AsyncFunction("ctx", task)(ctx);`;

const FINISHED = ["succeeded", "failed", "canceled"];

export async function startScripted(settings = {}, options = {}) {
  const all = { HEADLESS_SCRIPT: "script.ts", TASK_MODE: "tools", ...settings };
  const errand = await startErrand(all, { ...options, files: { "script.ts": EVALUATOR, ...options.files } });
  return { ...errand, ...clientOf(errand) };
}

export function clientOf(errand, headers = {}) {
  const get = async (id) => (await errand.fetch(`/tasks/${id}`, { headers })).json();
  const reach = (id, ...statuses) =>
    until(async () => {
      const task = await get(id);
      return statuses.includes(task.status) && task;
    }, `task ${id} to be ${statuses}`);
  const submit = async (task, more = {}) => {
    const reply = await (await errand.post("/tasks", { task, ...more }, headers)).json();
    if (reply.error) throw new Error(reply.error.message);
    return reply.id;
  };
  const finished = (id) => reach(id, ...FINISHED);
  const rpc = async (method, params, more = {}) =>
    (await errand.post("/a2a", { jsonrpc: "2.0", id: 1, method, params }, { ...headers, ...more })).json();
  return {
    get,
    reach,
    submit,
    finished,
    rpc,
    run: async (task, more) => finished(await submit(task, more)),
    cancel: (id) => errand.fetch(`/tasks/${id}`, { method: "DELETE", headers }),
    close: async (body) => (await errand.post("/session/close", body, headers)).json(),
    /** A waiting A2A 0.3 send. */
    async send(text, { parts = [], ...ids } = {}, more = {}) {
      const message = {
        role: "user",
        messageId: crypto.randomUUID(),
        parts: [{ kind: "text", text }, ...parts],
        ...ids,
      };
      const { result, error } = await rpc("message/send", { message }, more);
      return result ? { ...result, text: result.status.message?.parts[0].text } : { error };
    },
    async metric(name) {
      const lines = (await (await errand.fetch("/metrics", { headers })).text()).split("\n");
      return Number(lines.find((line) => line.startsWith(`errand_${name} `)).split(" ")[1]);
    },
  };
}

/** The frames of an event stream that has ended. */
export async function framesOf(response) {
  return (await response.text())
    .split("\n\n")
    .filter((frame) => frame.includes("data: "))
    .map((frame) => Object.fromEntries(frame.split("\n").map((line) => /^(\w+): (.*)$/.exec(line).slice(1))))
    .map((frame) => ({ ...frame, data: JSON.parse(frame.data) }));
}

/** A loopback server whose requests wait until the test lets them go: `await ${gate.wait("a")}` in a script. */
export function startGate() {
  const gates = new Map();
  const arrivals = [];
  const gate = (name) => gates.get(name) ?? gates.set(name, Promise.withResolvers()).get(name);
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const name = new URL(request.url).pathname.slice(1);
      arrivals.push(name);
      await gate(name).promise;
      return new Response("go");
    },
  });
  return {
    arrivals,
    url: (name) => `${server.url}${name}`,
    wait: (name, method = "GET") => `await fetch("${server.url}${name}", { method: "${method}" });`,
    reached: (name, times = 1) => until(() => arrivals.filter((arrived) => arrived === name).length >= times, name),
    open: (name) => gate(name).resolve(),
    [Symbol.dispose]: () => server.stop(true),
  };
}
