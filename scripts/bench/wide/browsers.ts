import type { Driver } from "../contenders/contender.ts";
import { driverOf } from "../contenders/errand.ts";
import { CHROMIUM } from "../machine.ts";
import { timed } from "../measure.ts";
import { openLogin, timeClick, timeFirstView, timeLogin } from "../rows/steps.ts";
import { Server } from "../server.ts";
import { ms, type Probe, repeat } from "./probe.ts";

const STEPS = { "first snapshot": timeFirstView, "log in": timeLogin, "added to a click": timeClick };

export const browsers: Probe = {
  id: "chromium",
  async *run(scene) {
    const { site, options } = scene;
    for (const [title, BROWSER_BIN] of Object.entries({
      "The headless shell": CHROMIUM,
      "Full Chromium": "chromium",
    })) {
      await using stack = new AsyncDisposableStack();
      const [starting, driver] = await timed(async (): Promise<Driver> => {
        const started = driverOf(await Server.start(stack, { BROWSER_BIN }));
        await openLogin(started, site);
        return started;
      });
      const figures = [`start to first snapshot ${ms(starting)}`];
      for (const [name, time] of Object.entries(STEPS)) {
        const measure = async (): Promise<number> => {
          await Bun.sleep(options.think);
          return (await time(driver, site, options.think)).value;
        };
        figures.push(`${name} ${await repeat(scene, 15, measure)}`);
      }
      yield [title, figures.join("; ")];
    }
  },
};
