import type { Driver, Visit } from "../contenders/contender.ts";
import { contendersOf } from "../contenders/index.ts";
import { countTokens, freshMark, mustHold, timed } from "../measure.ts";
import type { Sample } from "../race.ts";
import { FETCH_MS, PASSWORD, type Site } from "../site.ts";
import { entrantsOf, type Row } from "./row.ts";

/** The page says "Repeat visit" to a context that is not fresh. */
export async function openLogin(driver: Driver, site: Site): Promise<Visit> {
  const mark = freshMark();
  const visit = await driver.open(site.url("/login", mark));
  mustHold(visit.firstView, `First visit ${mark}`, "Sign in");
  return visit;
}

export async function timeFirstView(driver: Driver, site: Site): Promise<Sample> {
  const [ms, visit] = await timed(() => openLogin(driver, site));
  await visit.close();
  return { value: ms, tokens: await countTokens(visit.firstView) };
}

export async function timeLogin(driver: Driver, site: Site): Promise<Sample> {
  const user = freshMark();
  const greeting = `Signed in as ${user}`;
  const [opening, visit] = await timed(() => openLogin(driver, site));
  const submitted = timed(() => visit.submit({ Username: user, Password: PASSWORD }, "Sign in", greeting));
  const [ms, view] = await submitted.finally(visit.close);
  mustHold(view, greeting);
  return { value: opening + ms, tokens: await countTokens(visit.firstView + view) };
}

export async function timeClick(driver: Driver, site: Site, thinkMs: number): Promise<Sample> {
  const mark = freshMark();
  const balance = `Balance of ${mark}`;
  const visit = await driver.open(site.url("/bank", mark));
  await Bun.sleep(thinkMs);
  const [ms, view] = await timed(() => visit.submit({}, "Refresh", balance)).finally(visit.close);
  mustHold(view, balance);
  return { value: ms - FETCH_MS, tokens: await countTokens(view) };
}

function stepRow(id: string, title: string, times: number, time: typeof timeClick): Row {
  return {
    id,
    title,
    unit: "ms",
    goals: [{ times }],
    warmUps: 3,
    rounds: 30,
    enter: (scene) =>
      entrantsOf(scene, contendersOf(scene), (driver) => () => time(driver, scene.site, scene.options.think)),
  };
}

export const firstView = stepRow("open", "Fresh isolated context, open a page, first snapshot", 3, timeFirstView);
export const login = stepRow("login", "Log in: open, snapshot, fill two fields, submit, snapshot", 2.5, timeLogin);
export const click = stepRow("click", `Delay added to a click whose fetch takes ${FETCH_MS} ms`, 4, timeClick);

export const coldStart: Row = {
  id: "start",
  title: "Process start to first snapshot",
  unit: "ms",
  goals: [{ times: 1.4 }],
  warmUps: 1,
  rounds: 15,
  async enter(scene) {
    return contendersOf(scene).map(({ name, start }) => ({
      name,
      async measure() {
        await using stack = new AsyncDisposableStack();
        const [ms] = await timed(async () => await openLogin(await start(stack), scene.site));
        return { value: ms };
      },
    }));
  },
};
