import { createApp } from "../app.ts";
import { createLogger } from "../log.ts";
import { withDefaults } from "../read-settings.ts";
import type { SettingsInput } from "../settings.ts";
import { VERSION } from "../version.ts";
import { collectRegularly } from "./gc.ts";
import { stopRequested } from "./signals.ts";

/** `errand serve`: resolves once the server has stopped. */
export async function serve(given: SettingsInput): Promise<void> {
  const stop = stopRequested();
  const settings = withDefaults(given);
  const log = await createLogger(settings.logLevel);
  // The operator's tools run in this process, and one's stray promise must not end every caller's work.
  process.on("unhandledRejection", (err) => log.error({ err }, "Unhandled rejection"));
  const app = await createApp({ settings, env: process.env, log, role: "server" });
  const server = await (await import("../api/server.ts")).Server.create(app);
  try {
    if (given.wallClockSecs === undefined) {
      log.info(`ERRAND_WALL_CLOCK_SECS is not set, so a task may run for ${settings.wallClockSecs} s`);
    }
    const urls = await server.listen();
    const { taskMode: mode, concurrency, dataDir } = settings;
    log.info({ urls, version: VERSION, mode, concurrency, dataDir }, `Errand is listening on ${urls.http}`);
    collectRegularly();
    await stop;
    log.info(`Stopping; running tasks have ${settings.shutdownGraceSecs} s to finish`);
  } finally {
    await server.stop();
  }
}
