import type { StorageItems } from "../../core/browser.ts";
import type { Tab } from "../tab/tab.ts";
import type { Targets } from "./targets.ts";
import { readItems, seedSessionItems, serveBlankPages } from "./web-storage.ts";

const KEPT_ORIGINS = 20;

/** One tab's sessionStorage, at every origin that it has been at. */
export class TabSessionStorage {
  /** As last read or put in, the origin visited last at the end. */
  readonly byOrigin = new Map<string, StorageItems>();
  /** Saved items that go in when the tab first comes to their origin. */
  readonly #seeds = new Map<string, () => Promise<unknown>>();

  constructor(
    private readonly tab: Tab,
    private readonly onError: (error: unknown) => void,
  ) {
    tab.cdp.on("Page.frameNavigated", ({ frame: { parentId, url } }) => {
      if (parentId || !/^https?:/.test(url)) return;
      const { origin } = new URL(url);
      const items = this.byOrigin.get(origin) ?? [];
      this.byOrigin.delete(origin);
      const [oldest = origin] = this.byOrigin.set(origin, items).keys();
      if (this.byOrigin.size - this.#seeds.size > KEPT_ORIGINS) this.byOrigin.delete(oldest);
      // Or a page that logs out would get its login back.
      this.#seeds.get(origin)?.().catch(onError);
      this.#seeds.delete(origin);
    });
  }

  async seed(origin: string, items: StorageItems): Promise<void> {
    this.byOrigin.set(origin, items);
    this.#seeds.set(origin, await seedSessionItems(this.tab.cdp, origin, items));
  }

  async readCurrent(): Promise<void> {
    const origin = URL.parse(this.tab.url)?.origin ?? "";
    if (this.#visited.includes(origin)) this.byOrigin.set(origin, await readItems(this.tab.cdp, origin, "session"));
  }

  /** A window that the tab opens gets a copy of all its sessionStorage, and can go to each origin without moving the tab. */
  async readOthers(targets: Targets, origins: string[]): Promise<void> {
    const others = this.#visited.filter(
      (origin) => origins.includes(origin) && origin !== URL.parse(this.tab.url)?.origin,
    );
    if (others.length === 0) return;
    const { cdp, targetId } = await targets.openFrom(this.tab);
    try {
      const moveTo = await serveBlankPages(cdp, this.onError);
      for (const origin of others) {
        await moveTo(origin);
        this.byOrigin.set(origin, await readItems(cdp, origin, "session"));
      }
    } finally {
      targets.close(targetId);
    }
  }

  get #visited(): string[] {
    return [...this.byOrigin.keys()].filter((origin) => !this.#seeds.has(origin));
  }
}
