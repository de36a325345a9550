import type { CDPSession } from "puppeteer-core";
import { within } from "../../core/time.ts";
import type { Tab } from "../tab/tab.ts";

const FRAME_ANSWER_MS = 1000;

/**
 * A context's IndexedDB, caches and files are in the memory of the browser process, which all contexts share.
 * Chromium holds each origin to the limit, and `isExceeded` finds a context that is past it over several.
 */
export class StorageLimit {
  /** By origin. Another site's frame has a store of its own under each page's origin, and only it can measure that. */
  readonly #usage = new Map<string, number>();

  constructor(
    readonly bytes: number,
    private readonly onError: (error: unknown) => undefined,
  ) {}

  follow(cdp: CDPSession): void {
    const limited = new Set<string>();
    cdp.on("Page.frameNavigated", ({ frame: { securityOrigin: origin } }) => {
      if (!/^https?:/.test(origin) || limited.has(origin)) return;
      limited.add(origin);
      if (!this.#usage.has(origin)) this.#usage.set(origin, 0);
      cdp.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: this.bytes }).catch(this.onError);
    });
  }

  async isExceeded(tabs: Tab[]): Promise<boolean> {
    const origins = [...this.#usage.keys()].filter((key) => !key.includes(" "));
    const own = origins.map(async (origin) => {
      const reply = await tabs[0]?.cdp.send("Storage.getUsageAndQuota", { origin });
      if (reply) this.#usage.set(origin, reply.usage);
    });
    const framed = tabs.flatMap(({ frames, cdp, url }) =>
      frames.all
        .filter((frame) => frame.cdp !== cdp)
        .map(async (frame) => {
          const estimate = "async () => [origin, (await navigator.storage?.estimate())?.usage]";
          const [origin, usage] = (await within(FRAME_ANSWER_MS, frame.run(estimate, [])))?.value ?? [];
          if (usage) this.#usage.set(`${origin} in ${URL.parse(url)?.origin}`, usage);
        }),
    );
    await Promise.all([...own, ...framed].map((measuring) => measuring.catch(this.onError)));
    return this.#usage.values().reduce((sum, bytes) => sum + bytes, 0) > this.bytes;
  }
}
