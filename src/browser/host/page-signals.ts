import type { CDPSession, Protocol } from "puppeteer-core";
import type { BrowserOptions } from "../../core/browser-options.ts";
import type { PageEvent } from "../../core/page.ts";
import type { PageSignal } from "../page/signals/signal.ts";
import { HOW_TO_AUTHENTICATE } from "../tab/errors.ts";
import { SIGNAL_PREFIX } from "../tab/page-scripts.ts";
import type { ContextScope } from "./deps.ts";

export type PrintRequest = Extract<PageSignal, { type: "print" }>;

export interface PageSignalsOptions extends ContextScope {
  webgl: boolean;
  browserOptions(): BrowserOptions;
  print(request: PrintRequest): void;
}

/** Of a megabyte each. */
const MAX_PIECES = 64;

const WANTED = new Map([
  [
    "webgl",
    "The page asked for WebGL, which is off, so a map or a 3D view may be missing. ERRAND_BROWSER_WEBGL=1 turns it on.",
  ],
  ["geolocation", "The page asked for the location, and was refused. A task can give one as browser.geolocation."],
  ["notifications", "The page asked for permission to show notifications, and was refused. No setting allows that."],
  ["media", "The page asked for a camera, microphone or screen, and was refused. No setting allows that."],
]);

/** Turns what pages ask of the browser, and what stands in a visitor's way, into notices and files. */
export class PageSignals {
  readonly #told = new Set<string>();

  constructor(private readonly options: PageSignalsOptions) {}

  /** For the session of a tab or of a cross-site frame, before it runs. */
  listen(cdp: CDPSession): void {
    const { notice } = this.options;
    /** A check that passes by itself goes on to another page, and is no news. */
    const retractions: (() => unknown)[] = [];
    const challenge = (event: PageEvent): void => void retractions.push(notice(event));
    const pieces: string[] = [];
    let marked: PageEvent | undefined;
    cdp.on("Network.responseReceived", ({ type, response }) => {
      if (type !== "Document") return;
      marked = challengeOf(response);
      if (response.status === 401 && /^(basic|digest)/im.test(header(response, "www-authenticate")))
        notice(`${new URL(response.url).origin} asks for HTTP authentication. ${HOW_TO_AUTHENTICATE}.`);
    });
    cdp.on("Page.frameNavigated", ({ frame }) => {
      if (frame.parentId) return;
      for (const retract of retractions.splice(0)) retract();
      if (marked) challenge(marked);
    });
    cdp.on("Network.requestWillBeSent", ({ request: { url } }) => {
      if (!url.startsWith(SIGNAL_PREFIX)) return;
      if (pieces.length <= MAX_PIECES) pieces.push(url.slice(SIGNAL_PREFIX.length));
      if (!url.endsWith(";")) return;
      const text = pieces.splice(0).join("");
      if (!text.endsWith(";"))
        return void notice({ type: "download-failed", name: "page.pdf", reason: "the page is too large to print." });
      const signal: PageSignal = JSON.parse(decodeURIComponent(text.slice(0, -1)));
      if (signal.type === "print") this.options.print(signal);
      else if (signal.type === "wanted") this.#wanted(signal.feature);
      else if (!marked) challenge({ type: "challenge", name: signal.name, fatal: signal.blocksPage });
    });
    cdp.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      const child = cdp.connection()?.session(sessionId);
      if (child && targetInfo.type === "iframe") this.listen(child);
    });
  }

  /** Once for a context, as many pages only ask to see whether they can. */
  #wanted(feature: string): void {
    const { webgl, browserOptions, notice } = this.options;
    const given = feature === "webgl" ? webgl : feature === "geolocation" && browserOptions().geolocation;
    const text = WANTED.get(feature);
    if (!text || given || this.#told.has(feature)) return;
    this.#told.add(feature);
    notice(text);
  }
}

function header({ headers }: Protocol.Network.Response, wanted: string): string {
  return Object.entries(headers).find(([name]) => name.toLowerCase() === wanted)?.[1] ?? "";
}

/** These firewalls say so in a header, whatever the page's language. */
function challengeOf(response: Protocol.Network.Response): PageEvent | undefined {
  const name = header(response, "cf-mitigated") ? "Cloudflare" : header(response, "x-amzn-waf-action") && "AWS WAF";
  return name ? { type: "challenge", name: `a challenge by ${name}`, fatal: true } : undefined;
}
