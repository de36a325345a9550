import type { Protocol } from "puppeteer-core";
import type { ScreenCommand, ScreenFrame } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { Tab } from "../tab/tab.ts";
import { RemoteInput } from "./remote-input.ts";

export interface LiveViewSource {
  onError(error: unknown): void;
  current(): Tab | undefined;
  /** The current tab, opened if there is none. */
  open(): Promise<Tab>;
}

type Picture = Pick<ScreenFrame, "jpegBase64" | "width" | "height">;

const FRAME_INTERVAL_MS = 50;
/** After this long with no command, a person who took over is taken to have left. */
const ABANDONED_MS = 600_000;

/** The live view of one session, and a person's taking it over. It does no work while nobody watches. */
export class LiveView {
  readonly #source: LiveViewSource;
  readonly #input = new RemoteInput();
  readonly #watchers = new Set<() => void>();
  #screencast?: { tab: Tab; stop(): void };
  #picture?: Picture;
  #takeover?: { done: PromiseWithResolvers<void>; timer: NodeJS.Timeout };
  #closed = false;

  constructor(source: LiveViewSource) {
    this.#source = source;
  }

  get inUse(): boolean {
    return this.#watchers.size > 0 || this.#takeover !== undefined;
  }

  /** While a person has taken over: settles when they hand back. */
  get released(): Promise<void> | undefined {
    return this.#takeover?.done.promise;
  }

  async *watch(signal: AbortSignal): AsyncIterable<ScreenFrame> {
    let changed = Promise.withResolvers<void>();
    const wake = (): void => changed.resolve();
    // Not left to the loop's end: a reader that has stopped reading never gets there.
    const leave = (): void => {
      wake();
      if (!this.#watchers.delete(wake) || this.#watchers.size > 0) return;
      this.#release();
      this.follow();
    };
    signal.addEventListener("abort", leave);
    this.#watchers.add(wake);
    this.follow();
    try {
      while (!signal.aborted && !this.#closed) {
        const url = this.#screencast?.tab.url ?? "";
        if (this.#picture) yield { ...this.#picture, url, takenOver: this.#takeover !== undefined };
        await changed.promise;
        changed = Promise.withResolvers();
      }
    } finally {
      signal.removeEventListener("abort", leave);
      leave();
    }
  }

  /** Casts the current tab while someone watches. */
  follow(): void {
    const tab = this.#watchers.size > 0 ? this.#source.current() : undefined;
    if (tab === this.#screencast?.tab) return;
    this.#screencast?.stop();
    this.#picture = undefined;
    this.#screencast = tab && { tab, stop: this.#startScreencast(tab) };
  }

  async control(command: ScreenCommand): Promise<void> {
    if (command.type === "release") return this.#release();
    if (command.type !== "take" && !this.#takeover) {
      throw new ErrandError("invalid", "Take over the browser before sending it input.");
    }
    const tab = await this.#source.open();
    this.#takeover?.timer.refresh();
    if (command.type !== "take") return await this.#input.perform(tab, command);
    this.#takeover ??= {
      done: Promise.withResolvers(),
      timer: setTimeout(() => this.#release(), ABANDONED_MS).unref(),
    };
    this.#wakeAll();
  }

  close(): void {
    this.#closed = true;
    this.#release();
  }

  #release(): void {
    clearTimeout(this.#takeover?.timer);
    this.#takeover?.done.resolve();
    this.#takeover = undefined;
    this.#wakeAll();
  }

  #wakeAll(): void {
    for (const wake of this.#watchers) wake();
  }

  #startScreencast({ cdp }: Tab): () => void {
    const { onError } = this.#source;
    const show = ({ data, metadata, sessionId }: Protocol.Page.ScreencastFrameEvent): void => {
      this.#picture = { jpegBase64: data, width: metadata.deviceWidth, height: metadata.deviceHeight };
      this.#wakeAll();
      // Chromium sends more only as frames are acknowledged, which bounds what an animation costs.
      setTimeout(() => cdp.send("Page.screencastFrameAck", { sessionId }).catch(onError), FRAME_INTERVAL_MS);
    };
    cdp.on("Page.screencastFrame", show);
    cdp.send("Page.startScreencast", { format: "jpeg", quality: 70 }).catch(onError);
    return () => {
      cdp.off("Page.screencastFrame", show);
      cdp.send("Page.stopScreencast").catch(onError);
    };
  }
}
