import { calls, finish, startProvider } from "../../../test/runners/provider.ts";
import { LATENCY_MS, serveWiki, WIKI_LOGIN } from "../apps/serve.ts";
import type { Driver, Visit } from "../contenders/contender.ts";
import { peersOf } from "../contenders/index.ts";
import { freshMark, mustHold, timed } from "../measure.ts";
import type { Entrant } from "../race.ts";
import { type Scene, scaled } from "../scene.ts";
import { Server } from "../server.ts";
import { entrantsOf, type Row } from "./row.ts";

const MODEL_MS = 1000;
const SAVED = "profile successfully updated";

/** Does the job, and gives the number of model calls that it took. */
type Agent = (url: string, address: string) => Promise<number>;

/** One step for each page, since the scripted model acts only on a page that it has seen. */
const stepsFor = (address: string): Parameters<Visit["submit"]>[] => [
  [WIKI_LOGIN, "Log In", "Logged in as"],
  [{}, "Update Profile", "Confirm current password"],
  [{ "E-Mail": address, "Confirm current password": WIKI_LOGIN.Password }, "Save", SAVED],
];

/** Errand opens the task's page before its first call, and its last reply finishes if the page shows the expected text. */
async function errandAgent({ stack }: Scene, modelMs: number): Promise<Agent> {
  const provider = stack.adopt(await startProvider(), ({ stop }) => stop());
  const server = await Server.start(stack, provider.settings("compatible"));
  return async (url, address) => {
    const replies = stepsFor(address).map(([fields, button, awaited]) => {
      const fills = Object.entries(fields).map(([target, value]) => ["browser_fill", { target, value }]);
      const click = ["browser_click", { target: `${fills.length > 0 ? "button" : "link"} "${button}"` }];
      const end = awaited === SAVED ? [["finish", { outcome: "done", answer: "Changed", expect: SAVED }]] : [];
      return () => Bun.sleep(modelMs).then(() => calls(...fills, click, ...end));
    });
    provider.script(...replies, ({ text }) => finish(`The script has run out, at: ${text.slice(-500)}`, "failed"));
    await server.run(`Log in at ${url} as ada with the password engine, and change the e-mail address to ${address}`);
    return provider.requests.length;
  };
}

/** A peer's model takes a call to open the page, one for each step with all of its actions, and one to answer. */
function peerAgent(driver: Driver, modelMs: number): Agent {
  return async (url, address) => {
    const steps = stepsFor(address);
    await Bun.sleep(modelMs);
    const visit = await driver.open(url);
    try {
      for (const step of steps) await Bun.sleep(modelMs).then(() => visit.submit(...step));
    } finally {
      await Promise.all([Bun.sleep(modelMs), visit.close()]);
    }
    return steps.length + 2;
  };
}

export const job: Row = {
  id: "job",
  title: `A whole job on DokuWiki, ${LATENCY_MS} ms on each request and 1 s for each model call`,
  unit: "ms",
  goals: [{ times: 1.5 }],
  warmUps: 0,
  rounds: 3,
  async enter(scene) {
    const { origin, usersFile } = await serveWiki(scene.stack);
    const modelMs = scaled(scene, MODEL_MS);
    const measureOf =
      (agent: Agent): Entrant["measure"] =>
      async () => {
        const address = `${freshMark()}@wiki.example`;
        const [value, count] = await timed(() => agent(`${origin}/doku.php?do=login`, address));
        mustHold(await Bun.file(usersFile).text(), address);
        return { value, note: `${count} model calls` };
      };
    return [
      { name: "Errand", measure: measureOf(await errandAgent(scene, modelMs)) },
      ...(await entrantsOf(scene, peersOf(scene), (driver) => measureOf(peerAgent(driver, modelMs)))),
    ];
  },
};
