import { availableParallelism } from "node:os";
import { driverOf } from "../contenders/errand.ts";
import { peersOf } from "../contenders/index.ts";
import { freshMark, inLanes, mustHold, timed, treeMemoryMB } from "../measure.ts";
import type { Entrant } from "../race.ts";
import { type Scene, scaled } from "../scene.ts";
import { Server } from "../server.ts";
import type { Row } from "./row.ts";
import { openLogin } from "./steps.ts";

/** Long enough that contexts made in advance are a small part of it. */
const BURST = 40;
const MOST_LANES = 2 * availableParallelism();
const CONTEXTS = 30;
const REST_MS = 2000;

type Lane = () => Promise<void>;

/** Each contender is entered once for each width, and judged by its best. */
function bursts(scene: Scene, name: string, lanes: Lane[]): Entrant[] {
  const tasks = scaled(scene, BURST);
  return [1, MOST_LANES / 2, MOST_LANES].map((width) => ({
    name: `${name}, ${width} at a time`,
    async measure() {
      const [ms] = await timed(() => inLanes(lanes.slice(0, width), tasks, (lane) => lane()));
      return { value: tasks / (ms / 1000) };
    },
  }));
}

export const throughput: Row = {
  id: "tasks",
  title: "Isolated browser tasks a second",
  unit: "tasks/s",
  goals: [{ times: 1.2 }],
  warmUps: 1,
  rounds: 3,
  async enter(scene) {
    const { site, stack } = scene;
    const server = await Server.start(stack);
    const storedTask: Lane = async () => {
      const mark = freshMark();
      mustHold(await server.run(`open ${site.url("/login", mark)} and report the text`), `First visit ${mark}`);
    };
    const entrants = bursts(scene, "Errand", Array(MOST_LANES).fill(storedTask));
    for (const { name, start } of peersOf(scene)) {
      // A peer works on one page at a time, so each lane has its own.
      const drivers = await Array.fromAsync({ length: MOST_LANES }, () => start(stack));
      const lanes = drivers.map((driver) => async () => await (await openLogin(driver, site)).close());
      entrants.push(...bursts(scene, name, lanes));
    }
    return entrants;
  },
};

export const memory: Row = {
  id: "memory",
  title: "Memory for each live context, small page",
  unit: "MB",
  goals: [{ atMost: 16 }],
  warmUps: 0,
  rounds: 3,
  async enter(scene) {
    const count = scaled(scene, CONTEXTS);
    const measure: Entrant["measure"] = async () => {
      await using stack = new AsyncDisposableStack();
      const server = await Server.start(stack, { MAX_LIVE_CONTEXTS: 2 * count + 8 });
      const memoryWithMore = async (): Promise<number> => {
        for (let opened = 0; opened < count; opened++) await openLogin(driverOf(server), scene.site);
        await Bun.sleep(scaled(scene, REST_MS));
        return treeMemoryMB(server.pid);
      };
      const [before, after] = [await memoryWithMore(), await memoryWithMore()];
      return { value: (after - before) / count, note: `from ${count} contexts to ${2 * count}, server and Chromium` };
    };
    return [{ name: "Errand", measure }];
  },
};
