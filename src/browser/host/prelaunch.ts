import { type ChromiumProcess, launchOrAttach } from "./launch.ts";
import type { LaunchSettings } from "./switches.ts";

let prelaunched: ChromiumProcess | undefined;

/** For a command to call before it loads anything else, since Chromium takes the longest to start. */
export function prelaunch(settings: LaunchSettings): void {
  // A failure is reported by whoever needs the browser.
  try {
    prelaunched = launchOrAttach(settings);
    prelaunched.ready.catch(() => {});
  } catch {}
}

/** The Chromium that was launched early, once; after that, a new one. */
export function nextChromium(settings: LaunchSettings): ChromiumProcess {
  const chromium = prelaunched ?? launchOrAttach(settings);
  prelaunched = undefined;
  return chromium;
}
