import type { CDPSession } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import type { ContextScope } from "./deps.ts";

/** A page that waits for the debugger. */
export interface Target {
  cdp: CDPSession;
  targetId: string;
}

/** Makes a context's pages, and tells them from popups: Chromium announces a page before it says that it made it. */
export class Targets {
  readonly #scope: ContextScope;
  readonly #unclaimed = new Map<string, CDPSession>();
  readonly #creating = new Set<Promise<unknown>>();

  constructor(scope: ContextScope) {
    this.#scope = scope;
  }

  async create(): Promise<Target> {
    const creation = this.#scope.connection
      .send("Target.createTarget", { url: "about:blank", browserContextId: this.#scope.browserContextId })
      .then(({ targetId }) => {
        const cdp = this.#unclaimed.get(targetId);
        this.#unclaimed.delete(targetId);
        if (!cdp) throw new ErrandError("unavailable", "Chromium closed a page as it opened; try again.");
        return { cdp, targetId };
      });
    this.#creating.add(creation);
    return await creation.finally(() => this.#creating.delete(creation));
  }

  /** Every page that Chromium announces goes through this. */
  async isPopup({ cdp, targetId }: Target): Promise<boolean> {
    this.#unclaimed.set(targetId, cdp);
    await Promise.allSettled(this.#creating);
    return this.#unclaimed.delete(targetId);
  }

  close(targetId: string): void {
    this.#scope.connection.send("Target.closeTarget", { targetId }).catch(this.#scope.onError);
  }
}
