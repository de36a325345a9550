import { globSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { ErrandError } from "../../core/error.ts";

const SHELLS = ["chromium-headless-shell", "chrome-headless-shell", "headless_shell"];
const BROWSERS = [
  "chromium",
  "chromium-browser",
  "google-chrome-stable",
  "google-chrome",
  "chrome",
  "microsoft-edge",
  ...["/Applications", join(homedir(), "Applications")].flatMap((folder) =>
    ["Chromium", "Google Chrome", "Microsoft Edge"].map((app) => `${folder}/${app}.app/Contents/MacOS/${app}`),
  ),
];
const CACHES = [".cache/puppeteer/chrome-headless-shell", ".cache/ms-playwright", "Library/Caches/ms-playwright"];

const HOW_TO_GET =
  "Install one (Debian: `apt-get install chromium-headless-shell`; macOS: `brew install --cask google-chrome`; " +
  "anywhere: `bunx playwright install chromium-headless-shell`), or set ERRAND_BROWSER_BIN to its path.";

/** Headless shells that Playwright or Puppeteer has downloaded, newest first. */
function downloadedShells(): string[] {
  const shellsIn = (cache: string): string[] =>
    globSync(`*/*/{${SHELLS}}`, { cwd: cache }).map((path) => join(cache, path));
  const newestFirst = (a: string, b: string): number => b.localeCompare(a, "en", { numeric: true });
  return CACHES.flatMap((cache) => shellsIn(join(homedir(), cache)).sort(newestFirst));
}

function firstExecutable(candidates: Iterable<string>): string | undefined {
  for (const candidate of candidates) {
    const path = Bun.which(candidate, { PATH: process.env.PATH });
    if (path) return path;
  }
  return undefined;
}

/** The headless shell if there is one, since it costs a quarter as much; with `windowed`, only a full browser. */
export function findChromium(browserBin: string | undefined, windowed = false): string {
  if (browserBin && !(windowed && /headless[-_]shell/.test(browserBin))) {
    const path = firstExecutable([browserBin]);
    if (path) return path;
    throw new ErrandError("failed", `ERRAND_BROWSER_BIN is ${browserBin}, which is not a program that can be run.`);
  }
  const path = windowed
    ? firstExecutable(BROWSERS)
    : (firstExecutable([...SHELLS, ...BROWSERS]) ?? firstExecutable(downloadedShells()));
  if (path) return path;
  throw new ErrandError(
    "failed",
    windowed
      ? "No Chromium or Chrome that can show a window was found. Install one, or set ERRAND_BROWSER_BIN to its path."
      : `No Chromium was found. ${HOW_TO_GET}`,
  );
}
