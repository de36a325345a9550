import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";

const LOST = "The server stopped while this task was running.";

/** Mulberry32, so that a run can be repeated. */
function seeded(seed) {
  return () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), 1 | seed);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/**
 * Sends each request to a random node, as a load balancer would. Each task has one side effect, and half share
 * contexts. `upsets` maps a task's number to what goes wrong when it is sent. Gives counts, and every broken promise.
 */
export async function sendTraffic(nodes, { tasks, upsets, seed = 1, senders = 6, workMs = 30 }) {
  const random = seeded(seed);
  const pool = [...nodes];
  const onAnyNode = (ask) => {
    const node = pool[Math.floor(random() * pool.length)];
    return ask(node).catch((error) => {
      // A connection's error has a code, and a refusal has none.
      if (error.code && pool.includes(node)) pool.splice(pool.indexOf(node), 1);
      return Bun.sleep(100);
    });
  };
  const shop = startSite({
    "/look": () => Bun.sleep(workMs).then(() => ""),
    "/buy": () => Bun.sleep(workMs).then(() => ""),
  });
  const accepted = [];
  let refused = 0;
  let next = 0;

  const send = async (sender) => {
    for (let number = next++; number < tasks; number = next++) {
      await upsets[number]?.();
      const context = number % 2 ? `sender-${sender}` : undefined;
      const task = `await fetch("${shop.url}/look"); await fetch("${shop.url}/buy", { method: "POST", body: "${number}" }); return "${number}";`;
      const id = await onAnyNode((node) => node.submit(task, { context_id: context }));
      if (id) accepted.push({ id, number, context });
      else refused += 1;
    }
  };
  await Promise.all(Array.from({ length: senders }, (_, sender) => send(sender)));

  const ends = [];
  for (const { id } of accepted) {
    const read = async () => {
      const task = await onAnyNode((node) => node.get(id));
      return (["succeeded", "failed", "canceled"].includes(task?.status) || task?.error?.code === 404) && task;
    };
    ends.push(await until(read, `task ${id} to end`, 45_000));
  }
  const bought = shop.requests.filter(({ path }) => path === "/buy").map(({ body }) => Number(body));
  await shop.stop();
  const count = (wanted) => ends.filter(wanted).length;
  return {
    accepted: accepted.length,
    refused,
    succeeded: count(({ status }) => status === "succeeded"),
    failedWithTheirNode: count(({ error }) => error === LOST),
    retried: count(({ attempts }) => attempts > 1),
    faults: faultsIn(accepted, ends, bought),
  };
}

function faultsIn(accepted, ends, bought) {
  const faults = bought
    .filter((number, index) => bought.indexOf(number) < index)
    .map((number) => `${number} acted twice`);
  const lastIn = new Map();
  accepted.forEach(({ number, context }, index) => {
    const { status, output, error } = ends[index];
    const place = bought.indexOf(number);
    const done = status === "succeeded" && output === String(number) && place >= 0;
    if (!done && error !== LOST) faults.push(`${number} ended as ${JSON.stringify(ends[index])}`);
    if (!context || place < 0) return;
    if (place < lastIn.get(context)) faults.push(`${number} ran out of turn in ${context}`);
    lastIn.set(context, place);
  });
  return faults;
}
