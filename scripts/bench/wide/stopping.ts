import { until } from "../../../test/support/wait.ts";
import { freshMark } from "../measure.ts";
import type { Scene } from "../scene.ts";
import { ECHO, Server } from "../server.ts";
import { type Probe, repeat } from "./probe.ts";

const WALL_CLOCK_SECS = 2;
/** How long the site is watched for work that goes on after the end. */
const WATCH_MS = 400;

interface Work {
  task: string;
  /** When the site last heard from it. */
  heardAt(): number | undefined;
}

/** Each kind goes on until it is stopped. */
function workOf({ site }: Scene, verb: string): Work {
  let heardAt: number | undefined;
  const path = `/${freshMark()}`;
  const url = site.add(path, () => {
    heardAt = performance.now();
    return verb === "browse" ? new Promise(() => {}) : new Response("Heard");
  });
  const page = site.addPage(`<body><button onclick="fetch('${path}')">Again</button></body>`);
  return { task: `${verb} ${verb === "click" ? page.url : url}`, heardAt: () => heardAt };
}

/** From the moment that the work should stop, to the later of its final status and its last request. */
async function timeToStop(server: Server, id: string, work: Work, due: number, ending: RegExp): Promise<number> {
  const { status, error } = await server.ending(id);
  const endedAt = performance.now();
  if (!ending.test(`${status}: ${error}`)) throw new Error(`It ended as ${status}: ${error}`);
  await Bun.sleep(WATCH_MS);
  return Math.max(endedAt, work.heardAt() ?? 0) - due;
}

export const stopping: Probe = {
  id: "stop",
  async *run(scene) {
    const server = await Server.start(scene.stack, ECHO);
    const kinds = { spin: "a script's endless loop", browse: "a page that never arrives", click: "endless clicks" };
    for (const [verb, title] of Object.entries(kinds)) {
      const cancel = await repeat(scene, 10, async () => {
        const work = workOf(scene, verb);
        const id = await server.submit(work.task);
        await until(work.heardAt, "the work to begin");
        const due = performance.now();
        await server.fetch(`/tasks/${id}`, undefined, "DELETE");
        return await timeToStop(server, id, work, due, /^canceled/);
      });
      const wallClock = await repeat(scene, 5, async () => {
        const work = workOf(scene, verb);
        const due = performance.now() + WALL_CLOCK_SECS * 1000;
        const id = await server.submit(work.task, { wall_clock_secs: WALL_CLOCK_SECS });
        return await timeToStop(server, id, work, due, /^failed.*wall.clock/i);
      });
      yield [`Stopping ${title} (250 ms at most)`, `cancel ${cancel}; wall clock ${wallClock}`];
    }
  },
};
