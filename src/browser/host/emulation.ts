import type { CDPSession } from "puppeteer-core";
import { type BrowserOptions, parseViewport } from "../../core/browser-options.ts";
import { messageOf } from "../../core/error.ts";
import type { Settings } from "../../settings.ts";
import { setViewport } from "../tab/set-viewport.ts";

/** Chromium's word for it: `page`, `iframe`, `worker`, `shared_worker` or `service_worker`. */
export type TargetKind = string;

/** A request's options over the operator's. */
export function browserOptionsOf(settings: Settings, asked: BrowserOptions = {}): BrowserOptions {
  const { browserLocale: locale, browserTimezone: timezone, browserUserAgent: user_agent, browserViewport } = settings;
  return { locale, timezone, user_agent, viewport: parseViewport(browserViewport ?? ""), ...asked };
}

/** `de-CH` also accepts `de`. Chromium adds the weights. */
function acceptLanguageOf(locale: string): string {
  const { baseName, language } = new Intl.Locale(locale);
  return [...new Set([baseName, language])].join();
}

/** Several targets may share a process, whose first override stands. */
function unlessAlreadySet(error: unknown): void {
  if (!/already in effect/.test(messageOf(error))) throw error;
}

/** Sends nothing for an option that is not given. With `process`, only what a whole process shares. */
export async function emulate(
  cdp: CDPSession,
  kind: TargetKind,
  options: BrowserOptions,
  only?: "process",
): Promise<void> {
  const { locale, timezone: timezoneId, user_agent, viewport, color_scheme, geolocation } = options;
  if (kind.endsWith("worklet")) return;
  const isDocument = kind === "page" || kind === "iframe";
  const identity = { userAgent: user_agent ?? "", acceptLanguage: locale && acceptLanguageOf(locale) };
  await Promise.all([
    locale && cdp.send("Emulation.setLocaleOverride", { locale }).catch(unlessAlreadySet),
    timezoneId && cdp.send("Emulation.setTimezoneOverride", { timezoneId }).catch(unlessAlreadySet),
    (locale || user_agent) && !only && cdp.send("Network.setUserAgentOverride", identity),
    (locale || user_agent) && !only && !isDocument && cdp.send("Network.enable", { maxTotalBufferSize: 0 }),
    // Chromium overrides only the requests of these.
    user_agent &&
      kind.endsWith("_worker") &&
      cdp.send("Runtime.evaluate", {
        expression: `Object.defineProperty(WorkerNavigator.prototype, "userAgent", { get: () => ${JSON.stringify(user_agent)} })`,
      }),
    color_scheme &&
      isDocument &&
      cdp.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value: color_scheme }] }),
    geolocation && kind === "page" && cdp.send("Emulation.setGeolocationOverride", { ...geolocation, accuracy: 10 }),
    viewport && kind === "page" && setViewport(cdp, viewport),
  ]);
}
