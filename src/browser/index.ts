import type { Browser } from "../core/browser.ts";
import { messageOf } from "../core/error.ts";
import { limitsOf } from "./host/attach.ts";
import type { HostDeps } from "./host/deps.ts";
import { launchOrAttach } from "./host/launch.ts";
import { SessionPool } from "./host/session-pool.ts";
import { type LaunchSettings, whyUnsandboxed } from "./host/switches.ts";
import { TUNING, type Tuning } from "./host/tuning.ts";

/** Returns at once. Chromium starts in the background, and `problem()` says if it could not. */
export function createBrowser(deps: Omit<HostDeps, "tuning">, tuning: Partial<Tuning> = {}): Browser {
  return new SessionPool({ ...deps, tuning: { ...TUNING, ...tuning } });
}

/** A line of `errand doctor`. Unless all is well, `detail` says how to fix it. */
export interface CheckResult {
  name: string;
  status: "ok" | "warn" | "fail";
  detail: string;
}

/** Starts Chromium as a server would, and has it run a page. */
export async function checkBrowser(settings: LaunchSettings): Promise<CheckResult[]> {
  try {
    return await tryChromium(settings);
  } catch (error) {
    return [{ name: "Chromium", status: "fail", detail: messageOf(error) }];
  }
}

async function tryChromium(settings: LaunchSettings): Promise<CheckResult[]> {
  const chromium = launchOrAttach(settings);
  try {
    const { connection, version } = await chromium.ready;
    const found: CheckResult = { name: "Chromium", status: "ok", detail: `${version} at ${chromium.path}` };
    if (chromium.attached) return [found, { name: "Network", status: "warn", detail: limitsOf(chromium.attached) }];
    const { targetId } = await connection.send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await connection.send("Target.attachToTarget", { targetId, flatten: true });
    await connection.session(sessionId)?.send("Runtime.evaluate", { expression: "0" }, { timeout: 30_000 });
    return [found, checkSandbox(settings)];
  } finally {
    await chromium.kill();
  }
}

function checkSandbox(settings: LaunchSettings): CheckResult {
  // Chromium refuses to start with a sandbox that does not work.
  const why = whyUnsandboxed(settings);
  if (!why) return { name: "Sandbox", status: "ok", detail: "on" };
  const fix = process.getuid?.() === 0 ? "Run Errand as another user" : "Unset that";
  return {
    name: "Sandbox",
    status: "warn",
    detail: `off: ${why}. ${fix} before opening pages that you do not trust.`,
  };
}
