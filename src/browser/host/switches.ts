import { statfsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Settings } from "../../settings.ts";
import { SCREEN, VIEWPORT } from "../page/viewport.ts";

export type LaunchSettings = Pick<
  Settings,
  | "browserUrl"
  | "browserHeaded"
  | "browserBin"
  | "browserArgs"
  | "browserNoSandbox"
  | "browserWebgl"
  | "browserCa"
  | "dataDir"
>;

const QUIET = [
  "--no-first-run",
  "--no-default-browser-check",
  "--disable-background-networking",
  "--disable-breakpad",
  "--disable-component-extensions-with-background-pages",
  "--disable-component-update",
  "--disable-crash-reporter",
  "--disable-default-apps",
  "--disable-extensions",
  "--disable-search-engine-choice-screen",
  "--disable-sync",
  "--password-store=basic",
  "--use-mock-keychain",
];

const HEADLESS = ["--headless", `--screen-info={${SCREEN.width}x${SCREEN.height}}`];

const AUTOMATED = [
  "--no-startup-window",
  // No page uses the default profile, so it need not be written to disk.
  "--incognito",
  `--window-size=${VIEWPORT.width},${VIEWPORT.height}`,
  // The headless shell would send no Accept-Language.
  "--accept-lang=en-US,en",
  // A mouse, as on a desktop, so that pages offer their hover menus.
  "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
  "--hide-scrollbars",
  "--mute-audio",
  "--deny-permission-prompts",
  "--disable-popup-blocking",
  // Every context's page is in use, whichever one Chromium takes to be in front.
  "--disable-background-timer-throttling",
  "--disable-backgrounding-occluded-windows",
  "--disable-renderer-backgrounding",
  "--disable-hang-monitor",
  "--js-flags=--max-old-space-size=1024",
  // The headless shell leaves site isolation off unless asked.
  "--site-per-process",
  // Each context has a proxy of its own. Whatever would go round it finds no name, no route and no UDP.
  "--proxy-server=socks5://nowhere.invalid:1",
  "--proxy-bypass-list=<-loopback>",
  "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
  "--disable-quic",
  "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
  "--webrtc-ip-handling-policy=disable_non_proxied_udp",
];

const NO_WEBGL = ["--disable-gpu", "--disable-software-rasterizer"];
/** Only WebGL goes through SwiftShader. The rest of a page is drawn as without it, which is faster. */
const SOFTWARE_WEBGL = [
  "--use-gl=angle",
  "--use-angle=swiftshader-webgl",
  "--enable-unsafe-swiftshader",
  "--disable-gpu-compositing",
];

const DISABLED_FEATURES = [
  "BackForwardCache",
  // After each click or key it would hold the page's tasks, a form's submission among them, until the next frame.
  "DeferRendererTasksAfterInput",
  "HttpsUpgrades",
  // It would drop the opening of an address that a cancelled task had just begun to load.
  "IgnoreDuplicateNavs",
  "MediaRouter",
  "OptimizationHints",
  "RenderDocument",
  "SpareRendererForSitePerProcess",
  "Translate",
  "WebRtcHideLocalIpsWithMdns",
  // In full Chromium, these cost each context a second renderer, for an address bar that nobody sees.
  "WebUIOmniboxAimPopup",
  "WebUIOmniboxPopup",
];

/** On Linux the network service has no sandbox, so a process of its own costs time and keeps nothing out. */
const ENABLED_FEATURES = process.platform === "linux" ? ["NetworkServiceInProcess2"] : [];

/** Chromium's own needs: fonts, locale, libraries, certificates, a display. No key or token is among them. */
const INHERITED =
  /^(PATH|HOME|USER|TZ|LANG(UAGE)?|LC_\w+|XDG_\w+|FONTCONFIG_\w+|LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)|CHROME_DEVEL_SANDBOX|(WAYLAND_)?DISPLAY|XAUTHORITY)$/;

/** With `ownHome`, the temporary folder is its home, and the user's fonts are still found. */
export function chromiumEnvironment(tempDir: string, ownHome: boolean): Record<string, string | undefined> {
  const folders = { XDG_CONFIG_HOME: ".config", XDG_DATA_HOME: ".local/share", XDG_CACHE_HOME: ".cache" };
  return {
    ...(ownHome && Object.fromEntries(Object.entries(folders).map(([name, path]) => [name, join(homedir(), path)]))),
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    ...(ownHome && { HOME: tempDir }),
    TMPDIR: tempDir,
    // In any other encoding, Chromium drops a download's name if it has an accent.
    LC_ALL: undefined,
    LC_CTYPE: "C.UTF-8",
  };
}

function operatorSwitches({ browserArgs }: LaunchSettings): string[] {
  // A value may hold spaces, so a switch ends only where the next begins.
  return browserArgs?.trim().split(/\s+(?=--)/) ?? [];
}

/** Why Chromium runs without its sandbox, if it does. */
export function whyUnsandboxed(settings: LaunchSettings): string | undefined {
  if (settings.browserNoSandbox) return "ERRAND_BROWSER_NO_SANDBOX is set";
  if (operatorSwitches(settings).includes("--no-sandbox")) return "ERRAND_BROWSER_ARGS has --no-sandbox";
  return process.getuid?.() === 0 ? "Errand runs as root, where Chromium has none" : undefined;
}

/** Containers get 64 MiB of shared memory unless told otherwise, and one large page needs more. */
function sharedMemoryIsSmall(): boolean {
  try {
    const { blocks, bsize } = statfsSync("/dev/shm");
    return blocks * bsize < 2 ** 30;
  } catch {
    return true;
  }
}

export function chromiumSwitches(settings: LaunchSettings, profileDir: string, windowAt?: string): string[] {
  const extra = operatorSwitches(settings);
  const lists = {
    "--disable-features=": DISABLED_FEATURES,
    "--enable-features=": ENABLED_FEATURES,
    // Nobody could answer those file pickers. Without them, pages offer a download or a file input, as in Firefox.
    "--disable-blink-features=": windowAt ? [] : ["FileSystemAccessLocal"],
  };
  // Chromium reads only the last of a repeated switch, so the operator's lists are joined to these.
  const joined = Object.entries(lists).map(([name, own]) => {
    const given = extra.filter((other) => other.startsWith(name)).map((other) => other.slice(name.length));
    return name + [...own, ...given].join(",");
  });
  return [
    "--remote-debugging-pipe",
    `--user-data-dir=${profileDir}`,
    ...joined,
    ...QUIET,
    ...(windowAt ? [windowAt] : [...AUTOMATED, ...(settings.browserWebgl ? SOFTWARE_WEBGL : NO_WEBGL)]),
    ...(windowAt || settings.browserHeaded ? [] : HEADLESS),
    ...(sharedMemoryIsSmall() ? ["--disable-dev-shm-usage"] : []),
    ...(whyUnsandboxed(settings) ? ["--no-sandbox"] : []),
    ...extra.filter((given) => !Object.keys(lists).some((name) => given.startsWith(name))),
  ];
}
