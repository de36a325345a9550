// scripts/apps/run django --script speed [ROWS] [ROUNDS] [ROWS_AT_ONCE...]
// Times a batch beside a hand-written Playwright script, with 150 ms on each page and 40 ms on each static file.
import { strict as assert } from "node:assert";
import { loadavg } from "node:os";
import { join } from "node:path";
import { CHROMIUM, peerFile } from "../../bench/machine.ts";
import { startErrand } from "../lib/errand.ts";
import { startFront } from "../lib/front.ts";
import { PASSWORD, type Script, sqlite } from "../lib/job.ts";
import { withAddress } from "../lib/jobs.ts";

const db = sqlite("db.sqlite3");
const STEPS = "open /admin/shop/customer/add/, fill Name with {{name}}, fill Email with {{email}}, click Save";

export default async function speed({ app, dir, command, args }: Script): Promise<void> {
  const [count = 40, rounds = 3, ...atOnce] = args.map(Number);
  const url = await startFront(({ url = "" }) => Bun.sleep(url.startsWith("/static/") ? 40 : 150));
  const errand = await startErrand(command, join(dir, "errand"));
  type Rows = { name: string; email: string }[];

  // Each time covers signing in and the rows, and not the start of the program or of Chromium.
  const contenders = {
    async Errand(each: Rows, concurrency: number): Promise<number> {
      const started = performance.now();
      const login = withAddress(url, app.login as string);
      const { id, output } = await errand.run({ task: withAddress(url, STEPS), login, each, concurrency });
      if (!output) assert.fail(await (await errand.fetch(`/tasks/${id}/artifacts/results.csv`)).text());
      return performance.now() - started;
    },
    async Playwright(rows: Rows, concurrency: number): Promise<number> {
      const playwright = peerFile("node_modules/playwright-core/index.mjs");
      const job = JSON.stringify({ playwright, chromium: CHROMIUM, url, password: PASSWORD, rows, concurrency });
      return Number(await Bun.spawn(["node", join(import.meta.dir, "speed-playwright.mjs"), job]).stdout.text());
    },
  };
  await errand.run({ task: `open ${url}/admin/` });
  for (const concurrency of atOnce.length > 0 ? atOnce : [1, 4]) {
    const times: Record<string, number[]> = { Errand: [], Playwright: [] };
    for (let round = 0; round < rounds; round++) {
      for (const [name, run] of round % 2 ? Object.entries(contenders).reverse() : Object.entries(contenders)) {
        const rows = Array.from({ length: count }, (_, n) => ({ name: `Speed ${n}`, email: `s${n}@example.test` }));
        times[name]?.push(Math.round((await run(rows, concurrency)) / count));
        assert.equal(db.count("shop_customer where name like 'Speed %'"), count);
        db.rows("delete from shop_customer where name like 'Speed %'");
      }
    }
    const figures = Object.entries(times).map(([name, ms]) => `${name} ${ms.join(", ")}`);
    console.log(`  ${concurrency} at once, ms a row: ${figures.join("; ")}. Load ${loadavg()[0]?.toFixed(1)}.`);
  }
}
