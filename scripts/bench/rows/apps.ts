import { LATENCY_MS, serveOrders, serveWiki, WIKI_LOGIN } from "../apps/serve.ts";
import { bareCdp } from "../contenders/bare-cdp.ts";
import type { Driver, Visit } from "../contenders/contender.ts";
import { contendersOf } from "../contenders/index.ts";
import { countTokens, freshMark, mustHold, timed } from "../measure.ts";
import type { Sample } from "../race.ts";
import { entrantsOf, type Goal, type Row } from "./row.ts";

const OPENING: Goal[] = [{ times: 1 }, { nearFloor: 1.1 }];

interface App {
  /** Gives its origin. */
  serve(stack: AsyncDisposableStack): Promise<string>;
  /** Its first page, and the text that shows that page to be complete. */
  entry(mark: string): [path: string, text: string];
}

/** The fields to fill, the button to click, and the text that must then show. */
type Step = (mark: string) => Parameters<Visit["submit"]>;

const WIKI: App = {
  serve: async (stack) => (await serveWiki(stack)).origin,
  entry: (mark) => [`/doku.php?id=${mark}&do=login`, mark],
};

const ORDERS: App = { serve: serveOrders, entry: (mark) => [`/?mark=${mark}`, `Customer ${mark}`] };

/** Times the step if there is one, and else the opening. */
function appRow(facts: Pick<Row, "id" | "title" | "goals">, app: App, step?: Step): Row {
  return {
    ...facts,
    title: `${facts.title}, ${LATENCY_MS} ms on each request`,
    unit: "ms",
    warmUps: 1,
    rounds: 15,
    async enter(scene) {
      const origin = await app.serve(scene.stack);
      const measure = async (driver: Driver): Promise<Sample> => {
        const mark = freshMark();
        const [path, text] = app.entry(mark);
        const [opening, visit] = await timed(() => driver.open(origin + path, text));
        try {
          mustHold(visit.firstView, text);
          if (!step) return { value: opening, tokens: await countTokens(visit.firstView) };
          await Bun.sleep(scene.options.think);
          const [fields, button, awaited] = step(mark);
          const [ms, view] = await timed(() => visit.submit(fields, button, awaited));
          mustHold(view, awaited);
          return { value: ms, tokens: await countTokens(view) };
        } finally {
          await visit.close();
        }
      };
      return await entrantsOf(scene, [...contendersOf(scene), bareCdp], (driver) => () => measure(driver));
    },
  };
}

export const wikiOpen = appRow({ id: "wiki-open", title: "Open DokuWiki", goals: OPENING }, WIKI);

export const wikiLogin = appRow(
  { id: "wiki-login", title: "Log in to DokuWiki", goals: [{ times: 1.5 }] },
  WIKI,
  () => [WIKI_LOGIN, "Log In", "Logged in as"],
);

export const appOpen = appRow({ id: "app-open", title: "Open a Material UI app", goals: OPENING }, ORDERS);

export const appPanel = appRow(
  { id: "app-panel", title: "Click that opens its drawer", goals: [{ times: 1.5 }] },
  ORDERS,
  (mark) => [{}, "New order", `Draft ${mark}`],
);
