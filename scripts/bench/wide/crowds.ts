import { driverOf } from "../contenders/errand.ts";
import { figure, freshMark, inLanes, memoryMB, mustHold, timed, treeMemoryMB } from "../measure.ts";
import { openLogin } from "../rows/steps.ts";
import { type Scene, scaled } from "../scene.ts";
import { ECHO, rpcBody, Server, sendBody } from "../server.ts";
import { megabytes, ms, type Probe, repeat, spread, tenthAndWhole } from "./probe.ts";

const LANES = Array(32).fill(undefined);
const REST_MS = 5000;

async function restingMB(scene: Scene, { pid }: Server, read = memoryMB): Promise<string> {
  await Bun.sleep(scaled(scene, REST_MS));
  return megabytes(read(pid));
}

function timeText(scene: Scene, read: () => Promise<Response>, holds: string): Promise<string> {
  return repeat(scene, 100, async () => {
    const [took, text] = await timed(async () => await (await read()).text());
    mustHold(text, holds);
    return took;
  });
}

/** Ten streams watch each of a number of tasks that wait for an answer. */
export const streams: Probe = {
  id: "streams",
  async *run(scene) {
    const server = await Server.start(scene.stack, { ...ECHO, TASK_MODE: "tools" });
    for (const tasks of tenthAndWhole(scaled(scene, 100))) {
      const ids = await Array.fromAsync({ length: tasks }, () => server.submit("ask"));
      const watch = async (id: string): Promise<ReturnType<Server["statuses"]>> => {
        const statuses = server.statuses(id);
        for (let next = await statuses.next(); next.value.status !== "input_required"; ) next = await statuses.next();
        return statuses;
      };
      await Promise.all(ids.map(async (id) => await (await watch(id)).return(undefined)));
      const before = await restingMB(scene, server);
      const [opening, open] = await timed(() => Promise.all(ids.flatMap((id) => Array(10).fill(id)).map(watch)));
      const during = await restingMB(scene, server);
      const other = await timeText(
        scene,
        () => server.fetch("/a2a/v1", sendBody({ text: "Hello" }, freshMark())),
        "COMPLETED",
      );
      const answer = freshMark();
      const [ending, seen] = await timed(async () => {
        await Promise.all(ids.map((id) => server.fetch(`/tasks/${id}/input`, { text: answer })));
        return await Promise.all(open.map((statuses) => Array.fromAsync(statuses)));
      });
      for (const statuses of seen) mustHold(String(statuses.at(-1)?.output), answer);
      yield [
        `${figure(open.length)} open streams on ${tasks} waiting scripts`,
        `opened in ${ms(opening)}; memory from ${before} to ${during}; another task meanwhile ${other}; all answered in ${ms(ending)}`,
      ];
    }
  },
};

export const stored: Probe = {
  id: "stored",
  async *run(scene) {
    const server = await Server.start(scene.stack, { ...ECHO, TASK_MODE: "tools" });
    const send = async (text: string): Promise<string> => {
      const reply = await (await server.fetch("/a2a/v1", sendBody({ text }, freshMark() + text))).text();
      mustHold(reply, "TASK_STATE_COMPLETED", text);
      return reply;
    };
    const { id, contextId } = JSON.parse(await send("The oldest")).result.task;
    const rpc = (method: string, params: object) => () => server.fetch("/a2a/v1", rpcBody(method, params));
    let count = 1;
    for (const total of [100, 10_000, 100_000].map((size) => scaled(scene, size))) {
      const [filling] = await timed(() => inLanes(LANES, total - count, () => send(freshMark())));
      const figures = [
        `stored at ${figure((total - count) / (filling / 1000))} a second`,
        `memory ${await restingMB(scene, server)}`,
        `get ${await timeText(scene, rpc("GetTask", { id }), "The oldest")}`,
        `list ${await timeText(scene, rpc("ListTasks", {}), `"totalSize":${total}`)}`,
        `by state ${await timeText(scene, rpc("ListTasks", { status: "TASK_STATE_COMPLETED" }), `"totalSize":${total}`)}`,
        `by context ${await timeText(scene, rpc("ListTasks", { contextId }), id)}`,
        `metrics ${await timeText(scene, () => server.fetch("/metrics"), "errand_")}`,
      ];
      count = total;
      yield [`${figure(total)} stored tasks`, figures.join("; ")];
    }
  },
};

/** Under the default limit, so that some are parked if the machine is small. */
export const contexts: Probe = {
  id: "contexts",
  async *run(scene) {
    for (const count of tenthAndWhole(scaled(scene, 200))) {
      await using stack = new AsyncDisposableStack();
      const server = await Server.start(stack);
      const opened = await Array.fromAsync({ length: count }, () =>
        timed(() => openLogin(driverOf(server), scene.site)),
      );
      const memory = await restingMB(scene, server, treeMemoryMB);
      const live = /^errand_browser_contexts\S* (\d+)/m.exec(await (await server.fetch("/metrics")).text())?.[1];
      const again = await Array.fromAsync(opened, async ([, { firstView, wholePage }]) => {
        const [took, view] = await timed(wholePage);
        mustHold(view, /visit m\w+/.exec(firstView)?.[0] ?? firstView);
        return took;
      });
      yield [
        `${count} contexts, ${live} of them live`,
        `open ${spread(opened.map(([took]) => took))}; memory ${memory} with Chromium; snapshot each again ${spread(again)}`,
      ];
    }
  },
};
