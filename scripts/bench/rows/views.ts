import { basename, join } from "node:path";
import type { Visit } from "../contenders/contender.ts";
import { errand } from "../contenders/errand.ts";
import { contendersOf } from "../contenders/index.ts";
import { countTokens, mustHold, timed } from "../measure.ts";
import { orderName, phrasesOf, tablePage } from "../pages.ts";
import { type Scene, scaled } from "../scene.ts";
import { MANUAL } from "../site.ts";
import { entrantsOf, type Row } from "./row.ts";

const TABLE_ROWS = 5000;
/** Some of a real page's paragraphs are hidden, and rightly left out. */
const LEAST_PHRASES = 0.95;

interface Subject {
  name: string;
  html: string;
  /** Throws unless the view has the whole of it. */
  check(view: string): void;
}

export function tableOf(rows: number): Subject {
  return {
    name: `${rows} rows`,
    html: tablePage(rows),
    check(view) {
      const shown = new Set(view.match(/Order \d+/g));
      const missing = Array.from({ length: rows }, (_, index) => orderName(index)).filter((name) => !shown.has(name));
      if (missing.length > 0) throw new Error(`${missing.length} of ${rows} rows are missing`);
    },
  };
}

async function articleOf(path: string): Promise<Subject> {
  const html = await Bun.file(path).text();
  const phrases = phrasesOf(html);
  if (phrases.length === 0) throw new Error(`${path} has no paragraphs to check a snapshot by`);
  return {
    name: basename(path),
    html,
    check(view) {
      const found = phrases.filter((phrase) => view.includes(phrase)).length;
      if (found < phrases.length * LEAST_PHRASES) throw new Error(`Only ${found} of ${phrases.length} paragraphs show`);
    },
  };
}

function snapshotRow(subjectOf: (scene: Scene) => Subject | Promise<Subject>): Row["enter"] {
  return async (scene) => {
    const { name, html, check } = await subjectOf(scene);
    return await entrantsOf(scene, contendersOf(scene), (driver) => {
      const page = scene.site.addPage(html);
      let visit: Visit | undefined;
      return async () => {
        visit ??= await driver.open(page.url);
        const stamp = await page.restamp();
        await Bun.sleep(scene.options.think);
        const [ms, view] = await timed(visit.wholePage);
        mustHold(view, stamp);
        check(view);
        return { value: ms, tokens: await countTokens(view), note: name };
      };
    });
  };
}

export const article: Row = {
  id: "article",
  title: "Whole-page snapshot of a long article",
  unit: "ms",
  goals: [{ times: 5 }, { fewerTokens: 2 }],
  warmUps: 2,
  rounds: 15,
  enter: snapshotRow(({ options }) => articleOf(options.article)),
};

export const table: Row = {
  id: "table",
  title: "Whole-page snapshot of a 5,000-row table",
  unit: "ms",
  goals: [{ times: 12 }, { fewerTokens: 2 }],
  warmUps: 1,
  rounds: 7,
  enter: snapshotRow((scene) => tableOf(scaled(scene, TABLE_ROWS))),
};

/** Errand alone: a peer's default view is the whole page, which the two rows above count. */
export const defaultView: Row = {
  id: "view",
  title: "Default snapshot, the largest of six pages",
  unit: "tokens",
  goals: [{ atMost: 2500 }],
  warmUps: 0,
  rounds: 1,
  async enter(scene) {
    const manual = ["genindex-all.html", "contents.html", "library/os.html", "py-modindex.html"];
    const files = [scene.options.article, ...manual.map((name) => join(MANUAL, name))];
    const pages = [tablePage(TABLE_ROWS), ...(await Promise.all(files.map((path) => Bun.file(path).text())))];
    return await entrantsOf(scene, [errand], (driver) => async () => {
      const sizes: number[] = [];
      for (const html of pages) {
        const { firstView, close } = await driver.open(scene.site.addPage(html).url);
        await close();
        mustHold(firstView, "] link ");
        sizes.push(await countTokens(firstView));
      }
      return { value: Math.max(...sizes), note: sizes.join(", ") };
    });
  },
};
