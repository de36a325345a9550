import type { Protocol } from "puppeteer-core";
import type { Workers } from "../ledger/workers.ts";
import { type Size, SMALL_WINDOW, VIEWPORT } from "../page/viewport.ts";
import { setViewport } from "../tab/set-viewport.ts";
import type { Downloads } from "./downloads.ts";
import type { ChromiumProcess, Connection } from "./launch.ts";
import type { PageSetup } from "./page-setup.ts";
import type { Tabs } from "./tabs.ts";

/** A browser context, as Chromium's events reach it. */
interface ContextListener {
  readonly tabs: Tabs;
  readonly setup: PageSetup;
  readonly downloads: Downloads;
  readonly workers: Workers;
  downloading(event: Protocol.Browser.DownloadWillBeginEvent): void;
  checkStorage(): Promise<void>;
  lost(): void;
}

/** One running Chromium. It hands each browser-wide event to the context that it concerns. */
export class Chromium {
  readonly contexts = new Map<string, ContextListener>();
  readonly startedAt = Date.now();
  /** Of a new tab's window. Full Chromium would not paint a page that is larger than its window. */
  readonly windowSize?: Size;
  contextsMade = 0;

  constructor(
    readonly process: ChromiumProcess,
    readonly connection: Connection,
    version: string,
    readonly onError: (error: unknown) => undefined,
  ) {
    if (version.startsWith("Headless")) this.windowSize = SMALL_WINDOW;
    connection.on("Target.attachedToTarget", (event) => this.#attached(event as Protocol.Target.AttachedToTargetEvent));
    connection.on("Target.detachedFromTarget", (event) => {
      const { targetId = "" } = event as Protocol.Target.DetachedFromTargetEvent;
      const context = this.#ownerOf(targetId);
      context?.tabs.detached(targetId);
      context?.setup.detached();
    });
    connection.on("Browser.downloadWillBegin", (event) =>
      this.#downloading(event as Protocol.Browser.DownloadWillBeginEvent),
    );
    connection.on("Browser.downloadProgress", (event) => {
      for (const { downloads } of this.contexts.values())
        downloads.progress(event as Protocol.Browser.DownloadProgressEvent);
    });
    // Every new page waits, so that none of its scripts runs before its tab is set up.
    const everyPage = {
      autoAttach: true,
      waitForDebuggerOnStart: true,
      flatten: true,
      filter: [{ type: "page" }, { type: "shared_worker" }],
    };
    connection.send("Target.setAutoAttach", everyPage).catch(onError);
    void process.closed.then(() => {
      for (const context of this.contexts.values()) context.lost();
    });
  }

  #attached({ sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent): void {
    const cdp = this.connection.session(sessionId);
    if (!cdp) return;
    const context = this.contexts.get(targetInfo.browserContextId ?? "");
    if (!context) {
      // Chromium cannot be asked for the pages of some contexts only, so anyone else's are let go at once.
      cdp.send("Runtime.runIfWaitingForDebugger").catch(this.onError);
      this.connection.send("Target.detachFromTarget", { sessionId }).catch(this.onError);
      return;
    }
    if (targetInfo.type === "shared_worker") {
      context.setup.attach(cdp, targetInfo.type);
      context.workers.adopt(cdp, targetInfo, context.tabs.current?.navigations);
      return;
    }
    setViewport(cdp, VIEWPORT).catch(this.onError);
    context.tabs.attached({ cdp, targetId: targetInfo.targetId }, targetInfo.openerId);
  }

  #downloading(event: Protocol.Browser.DownloadWillBeginEvent): void {
    const owner = this.#ownerOf(event.frameId);
    if (owner) owner.downloading(event);
    // Nobody would hold it to the size limit, and only its own context can cancel it.
    else for (const { downloads } of this.contexts.values()) downloads.cancel(event.guid);
  }

  #ownerOf(frameId: string): ContextListener | undefined {
    return this.contexts.values().find(({ tabs }) => tabs.visited.frames.has(frameId));
  }
}
