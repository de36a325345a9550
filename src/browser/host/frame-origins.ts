import type { CDPSession } from "puppeteer-core";

const KEPT_FRAMES = 10_000;
const KEPT_ORIGINS = 100;

/** Where a context's pages have been. Chromium lists neither its frames nor the origins that hold storage. */
export class FrameOrigins {
  /** A download names only its frame. A page's main frame has its target's id. */
  readonly frames = new Set<string>();
  readonly origins = new Set<string>();
  /** The origins whose storage may have changed since it was last read, though no frame is there now. */
  readonly left = new Set<string>();
  /** By page, the origins of its frames. */
  readonly open = new Map<string, Set<string>>();

  follow(cdp: CDPSession, targetId: string): void {
    this.#followFrames(cdp);
    remember(this.frames, targetId, KEPT_FRAMES);
    // A cross-site frame reports to another session, and its storage is partitioned, so no saved login holds it.
    cdp.on("Page.frameNavigated", ({ frame }) => {
      if (!frame.parentId) {
        remember(this.frames, frame.id, KEPT_FRAMES);
        this.leave(targetId);
      }
      if (!/^https?:/.test(frame.securityOrigin)) return;
      remember(this.origins, frame.securityOrigin, KEPT_ORIGINS);
      remember(this.open.getOrInsert(targetId, new Set()), frame.securityOrigin, KEPT_ORIGINS);
    });
  }

  leave(targetId: string): void {
    for (const origin of this.open.get(targetId) ?? []) remember(this.left, origin, KEPT_ORIGINS);
    this.open.delete(targetId);
  }

  #followFrames(cdp: CDPSession): void {
    cdp.on("Page.frameAttached", ({ frameId }) => remember(this.frames, frameId, KEPT_FRAMES));
    cdp.on("sessionattached", (child) => this.#followFrames(child));
  }
}

function remember(set: Set<string>, value: string, limit: number): void {
  set.delete(value);
  const [oldest = value] = set.add(value);
  if (set.size > limit) set.delete(oldest);
}
