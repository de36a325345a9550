import { readFileSync } from "node:fs";
import type { Logger } from "../../core/log.ts";
import { logUnlessGone } from "../cdp-errors.ts";
import type { Chromium } from "./chromium.ts";
import type { Tuning } from "./tuning.ts";

const NETWORK_SERVICE = "network.mojom.NetworkService";

/** Kills Chromium when it stops answering or loses its cookies, and stops a page that takes too much memory. */
export function startWatchdog(browser: Chromium, tuning: Tuning, log: Logger): void {
  const { process: chromium, connection } = browser;
  // Counted in checks and not in time, so that a pause of the whole machine is not taken for a freeze.
  let unanswered = 0;
  let networkPid: number | undefined;
  let measuredAt = 0;
  const checkStorage = (bytes: number): void => {
    measuredAt = Math.min(measuredAt, bytes);
    if (bytes > 0 && bytes - measuredAt < tuning.storageCheckBytes) return;
    measuredAt = bytes;
    for (const context of browser.contexts.values()) void context.checkStorage();
  };
  const check = async (): Promise<void> => {
    if (unanswered++ === tuning.frozenAfterChecks) {
      log.error(`Chromium stopped answering, and is being ${chromium.attached ? "disconnected" : "killed"}`);
      await chromium.kill();
    }
    if (unanswered > 1) return;
    // An attached browser's processes are not Errand's, and their ids may be another machine's.
    if (chromium.attached) return void (await connection.send("Browser.getVersion").finally(() => (unanswered = 0)));
    const reply = await connection.send("SystemInfo.getProcessInfo").finally(() => (unanswered = 0));
    for (const { type, id } of reply.processInfo) {
      if (type === "browser") checkStorage(privateBytes(id));
      if (type === NETWORK_SERVICE) networkPid ??= id;
      // It held every context's cookies. Only a new start gives them back.
      if (type === NETWORK_SERVICE && id !== networkPid) await chromium.kill();
      if (type !== "renderer" || privateBytes(id) <= tuning.rendererBytes) continue;
      log.warn({ limitBytes: tuning.rendererBytes }, "A page took too much memory, and is being killed");
      process.kill(id, "SIGKILL");
    }
  };
  const timer = setInterval(() => check().catch(logUnlessGone(log)), tuning.checkEveryMs).unref();
  void chromium.gone.then(() => clearInterval(timer));
}

/** Zero where there is no /proc, which leaves only the limit on the JavaScript heap. */
function privateBytes(pid: number): number {
  try {
    return Number(/^RssAnon:\s+(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0) * 1024;
  } catch {
    return 0;
  }
}
