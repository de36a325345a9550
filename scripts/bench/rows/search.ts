import { freshMark, inLanes, mustHold, timed } from "../measure.ts";
import type { Entrant } from "../race.ts";
import { scaled } from "../scene.ts";
import { ECHO, Server, sendBody } from "../server.ts";
import type { Row } from "./row.ts";

const TASKS = 100_000;
const LANES = Array(32).fill(undefined);

export const search: Row = {
  id: "search",
  title: `Search among ${TASKS.toLocaleString("en-US")} stored tasks`,
  unit: "ms",
  goals: [{ atMost: 50 }],
  warmUps: 1,
  rounds: 20,
  async enter(scene) {
    const tasks = scaled(scene, TASKS);
    const server = await Server.start(scene.stack, { ...ECHO, TASK_MODE: "tools" });
    await inLanes(LANES, tasks, async (_, order) => {
      const text = `Download the invoice of order ${order} from shop.example, for the customer ${freshMark()}`;
      await (await server.fetch("/a2a/v1", sendBody({ text }, crypto.randomUUID()))).text();
    });
    const searchFor = (name: string, q: string, total: number): Entrant => ({
      name: `Errand, ${name}`,
      async measure() {
        const [value, found] = await timed(async () => {
          const response = await server.fetch(`/tasks?${new URLSearchParams({ q })}`);
          return `${response.headers.get("x-total-count")} found: ${await response.text()}`;
        });
        mustHold(found, `${total} found:`, "invoice of order");
        return { value };
      },
    });
    return [
      searchFor("one early task", "order 17", 1),
      searchFor("words that all tasks have", "download invoice", tasks),
    ];
  },
};
