import type { CDPSession, Protocol } from "puppeteer-core";
import { within } from "../../core/time.ts";
import { DocumentGone, unlessGone } from "./errors.ts";
import { Frame, WORLD } from "./frame.ts";
import { INJECTED, TRACKER } from "./page-scripts.ts";
import type { PageWatchdog } from "./page-watchdog.ts";
import { TIMEOUTS } from "./timeouts.ts";

/** Of the latest responses, so that a page that an action led to can be copied for parking. */
const KEPT_BYTES = 2 * 2 ** 20;

/** A write is known by its body. */
export const NETWORK = { maxTotalBufferSize: KEPT_BYTES, maxResourceBufferSize: KEPT_BYTES, maxPostDataSize: 65_536 };

/** Is given each session before any of its events arrive. */
interface SessionListener {
  frame(cdp: CDPSession): void;
  /** It must let the worker run. */
  worker(cdp: CDPSession, target: Protocol.Target.TargetInfo): void;
}

/** A tab's tree of frames, kept up to date across the sessions of all their processes. */
export class Frames {
  readonly main: Frame;
  readonly #byId = new Map<string, Frame>();
  readonly #watchdog: PageWatchdog;
  readonly #listener: SessionListener;

  constructor(cdp: CDPSession, id: string, watchdog: PageWatchdog, listener: SessionListener) {
    this.#watchdog = watchdog;
    this.#listener = listener;
    this.main = new Frame(id, undefined, cdp, watchdog);
    this.#byId.set(id, this.main);
  }

  /** Parents come before their children. */
  get all(): Frame[] {
    return [...this.#byId.values()];
  }

  get(id: string | undefined): Frame | undefined {
    return this.#byId.get(id ?? "");
  }

  /** Does the work in a frame that the page can do without: nothing comes of it if the frame goes, or its process is stuck. */
  async ifResponsive<T>(frame: Frame, work: (frame: Frame) => Promise<T>, extraMs = 0): Promise<T | undefined> {
    if (frame === this.main) return await work(frame);
    if (frame.stalled) return undefined;
    const done = work(frame).then(
      (value) => ({ value }),
      (error) => {
        if (!(error instanceof DocumentGone)) throw error;
        return { value: undefined };
      },
    );
    if (frame.cdp === this.main.cdp) return (await done).value;
    const result = await within(TIMEOUTS.frame + extraMs, done);
    if (result) return result.value;
    frame.stalled = true;
    void frame.cdp
      .send("Runtime.evaluate", { expression: "0" })
      .then(() => (frame.stalled = false), this.#watchdog.onError);
    return undefined;
  }

  /** Does the work in these frames side by side. One that goes meanwhile gives no answer, even the main one. */
  inEach<T>(work: (frame: Frame) => Promise<T>, frames = this.all, extraMs = 0): Promise<(T | undefined)[]> {
    return Promise.all(frames.map((frame) => this.ifResponsive(frame, work, extraMs).catch(unlessGone)));
  }

  /** Sets up a page's or a cross-site frame's session, and lets it run. A blank that is only to be left needs no scripts. */
  async adopt(cdp: CDPSession, keepsDocument = true): Promise<void> {
    this.#listener.frame(cdp);
    cdp.on("Page.frameAttached", ({ frameId, parentFrameId }) => this.#place(frameId, parentFrameId, cdp));
    cdp.on("Page.frameNavigated", ({ frame }) => this.#navigated(frame, cdp));
    cdp.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.#remove(this.get(frameId)));
    cdp.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      const child = cdp.connection()?.session(sessionId);
      if (!child) return;
      // Workers are paused too, and a filter would only leave them so.
      if (targetInfo.type !== "iframe") return this.#listener.worker(child, targetInfo);
      this.#place(targetInfo.targetId, targetInfo.parentFrameId, child)?.reset(child);
      this.adopt(child).catch(this.#watchdog.onError);
    });
    await Promise.all([
      cdp.send("Page.enable"),
      cdp.send("Page.getFrameTree").then(({ frameTree }) => this.#placeTree(frameTree, cdp)),
      cdp.send("Network.enable", NETWORK),
      cdp.send("Page.setInterceptFileChooserDialog", { enabled: true }),
      cdp.send("Emulation.setFocusEmulationEnabled", { enabled: true }),
      cdp.send("Page.addScriptToEvaluateOnNewDocument", {
        source: INJECTED,
        worldName: WORLD,
        runImmediately: keepsDocument,
      }),
      cdp.send("Page.addScriptToEvaluateOnNewDocument", { source: TRACKER, runImmediately: keepsDocument }),
      cdp.send("Target.setAutoAttach", {
        autoAttach: true,
        waitForDebuggerOnStart: true,
        flatten: true,
      }),
      cdp.send("Runtime.runIfWaitingForDebugger"),
    ]);
    // This keeps an answer whose page leaves on getting it. An older Chromium lacks it, and if it comes before
    // `Network.enable`, a popup's first response may be kept nowhere.
    const { maxPostDataSize, ...buffers } = NETWORK;
    cdp.send("Network.configureDurableMessages", buffers).catch(() => {});
  }

  #place(id: string, parentId: string | undefined, cdp: CDPSession): Frame | undefined {
    const parent = this.get(parentId);
    if (this.#byId.has(id) || !parent) return this.get(id);
    const frame = new Frame(id, parent, cdp, this.#watchdog);
    parent.children.add(frame);
    this.#byId.set(id, frame);
    return frame;
  }

  #placeTree({ frame, childFrames = [] }: Protocol.Page.FrameTree, cdp: CDPSession): void {
    this.#place(frame.id, frame.parentId, cdp);
    for (const child of childFrames) this.#placeTree(child, cdp);
  }

  #navigated({ id, parentId }: Protocol.Page.Frame, cdp: CDPSession): void {
    const frame = this.#place(id, parentId, cdp);
    for (const child of frame?.children ?? []) this.#remove(child);
    frame?.reset(cdp);
  }

  #remove(frame: Frame | undefined): void {
    if (!frame?.parent) return;
    for (const child of frame.children) this.#remove(child);
    frame.parent.children.delete(frame);
    this.#byId.delete(frame.id);
  }
}
