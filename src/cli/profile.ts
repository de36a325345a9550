import { recordLogin } from "../browser/host/login.ts";
import { whyUnsandboxed } from "../browser/host/switches.ts";
import type { StorageState } from "../core/browser.ts";
import { ErrandError, messageOf } from "../core/error.ts";
import { checkProfileName } from "../core/profile-name.ts";
import { webUrl } from "../net/rules.ts";
import type { Settings } from "../settings.ts";
import { ProfileFiles } from "../store/profile-files.ts";
import { sitesOf } from "../store/profiles.ts";
import { parseStorageState } from "../store/storage-state.ts";

/** `errand profile login NAME [URL]` */
export async function profileLogin(settings: Settings, name: string, url?: string): Promise<void> {
  checkProfileName(name);
  const start = url ? webUrl(url.includes("://") ? url : `https://${url}`).href : "about:blank";
  if (process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    const instead = "Log in on a desktop and use `errand profile import` here, or take over a browser in the console.";
    throw new ErrandError("unsupported", `There is no display to show a window on. ${instead}`);
  }
  const unsandboxed = whyUnsandboxed(settings);
  if (unsandboxed) console.error(`Chromium runs without its sandbox: ${unsandboxed}.`);
  console.error("Log in, then press Enter here or close the window.");
  const enter = new Promise((resolve) => process.stdin.once("data", resolve));
  await save(settings, name, await recordLogin(settings, start, enter).finally(() => process.stdin.destroy()));
}

/** `errand profile import NAME FILE`, where `-` is standard input. */
export async function profileImport(settings: Settings, name: string, file: string): Promise<void> {
  checkProfileName(name);
  const bytes = await (file === "-" ? Bun.stdin : Bun.file(file)).bytes().catch((error) => {
    throw new ErrandError("invalid", `Cannot read ${file}: ${messageOf(error)}`);
  });
  await save(settings, name, parseStorageState(bytes, file === "-" ? "The input" : file));
}

/** `errand profile list` */
export async function profileList(settings: Settings): Promise<void> {
  const files = new ProfileFiles(settings.baseProfiles);
  const names = await files.names();
  if (names.length === 0) console.error("There are no profiles. Make one with `errand profile login NAME URL`.");
  const width = Math.max(...names.map((name) => name.length));
  for (const name of names) {
    const role =
      name === settings.taskProfile ? " (default)" : settings.offeredProfiles.includes(name) ? " (offered)" : "";
    console.log(`${name.padEnd(width)}  ${await files.read(name).then(summary, messageOf)}${role}`);
  }
}

/** `errand profile remove NAME` */
export async function profileRemove(settings: Settings, name: string): Promise<void> {
  await new ProfileFiles(settings.baseProfiles).remove(name);
  console.log(`Removed the profile ${name}.`);
}

async function save(settings: Settings, name: string, state: StorageState): Promise<void> {
  if (state.cookies.length === 0 && state.origins.length === 0) {
    throw new ErrandError("failed", "There are no cookies and no storage to save, so nothing was changed.");
  }
  await new ProfileFiles(settings.baseProfiles).write(name, state);
  console.log(`Saved the profile ${name}: ${summary(state)}. Set ERRAND_TASK_PROFILE=${name} to use it.`);
  const expired = state.cookies.filter(({ expires }) => expires >= 0 && expires * 1000 < Date.now()).length;
  if (expired > 0) console.error(`${expired} of its cookies ${expired === 1 ? "has" : "have"} expired.`);
  for (const text of state.omitted ?? []) console.error(text);
}

function summary(state: StorageState): string {
  const { cookies } = state;
  const sites = sitesOf(state);
  const shown = sites.slice(0, 5).join(", ") + (sites.length > 5 ? ` and ${sites.length - 5} more` : "");
  return `${cookies.length} ${cookies.length === 1 ? "cookie" : "cookies"}, for ${shown || "no site"}`;
}
