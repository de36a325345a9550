import type { CDPSession } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import type { Size } from "../page/viewport.ts";
import type { Tab } from "../tab/tab.ts";
import type { ContextScope } from "./deps.ts";

const OPEN_TIMEOUT_MS = 2000;

/** A page that waits for the debugger. */
export interface PageTarget {
  cdp: CDPSession;
  targetId: string;
}

/** Makes a context's pages, and tells them from popups: Chromium announces a page before it says that it made it. */
export class Targets {
  readonly #unclaimed = new Map<string, CDPSession>();
  /** By the id of the page that is to open it. */
  readonly #expected = new Map<string, (target: PageTarget) => void>();
  readonly #creating = new Set<Promise<unknown>>();

  constructor(private readonly scope: ContextScope & { windowSize?: Size }) {}

  async create(): Promise<PageTarget> {
    const creation = this.scope.connection
      .send("Target.createTarget", {
        url: "about:blank",
        ...this.scope.windowSize,
        browserContextId: this.scope.browserContextId,
      })
      .then(({ targetId }) => {
        const cdp = this.#unclaimed.get(targetId);
        this.#unclaimed.delete(targetId);
        if (!cdp) throw new ErrandError("unavailable", "Chromium closed a page as it opened; try again.");
        return { cdp, targetId };
      });
    this.#creating.add(creation);
    return await creation.finally(() => this.#creating.delete(creation));
  }

  /** A window that the tab opens for Errand's own use. */
  async openFrom(tab: Tab): Promise<PageTarget> {
    const opened = Promise.withResolvers<PageTarget>();
    this.#expected.set(tab.targetId, opened.resolve);
    // The tab stands still until the window runs.
    tab.evaluate(() => void open()).catch(this.scope.onError);
    const target = await within(OPEN_TIMEOUT_MS, opened.promise);
    this.#expected.delete(tab.targetId);
    if (!target) throw new ErrandError("failed", "The page may not open a window.");
    return target;
  }

  /** Every page that Chromium announces goes through this. */
  async isPopup({ cdp, targetId }: PageTarget, openerId = ""): Promise<boolean> {
    this.#expected.get(openerId)?.({ cdp, targetId });
    if (this.#expected.delete(openerId)) return false;
    this.#unclaimed.set(targetId, cdp);
    await Promise.allSettled(this.#creating);
    return this.#unclaimed.delete(targetId);
  }

  close(targetId: string): void {
    this.scope.connection.send("Target.closeTarget", { targetId }).catch(this.scope.onError);
  }
}
