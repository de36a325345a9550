import type { Protocol } from "puppeteer-core";
import type { ScreenCommand, ScreenFrame, SelectOption } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { Tab } from "../tab/tab.ts";
import { focusedSelect } from "./focused-select.ts";
import { RemoteInput } from "./remote-input.ts";
import type { Tabs } from "./tabs.ts";

export interface LiveViewSource {
  onError(error: unknown): void;
  tabs(): Tabs | undefined;
  /** The current tab, opened if there is none. */
  open(): Promise<Tab>;
}

type Picture = Pick<ScreenFrame, "jpegBase64" | "width" | "height">;

const NO_PICTURE: Picture = { jpegBase64: "", width: 0, height: 0 };
const UNPAINTED_CHANGES = [
  "Page.javascriptDialogOpening",
  "Page.javascriptDialogClosed",
  "Page.frameNavigated",
] as const;
const FRAME_INTERVAL_MS = 50;
/** After this long with no command, a person who took over is taken to have left. */
const ABANDONED_MS = 600_000;

/** The live view of one session, and a person's taking it over. It does no work while nobody watches. */
export class LiveView {
  readonly #input = new RemoteInput();
  readonly #watchers = new Set<() => void>();
  #screencast?: { tab: Tab; stop(): void };
  #picture?: Picture;
  #select?: { tab: Tab; version: number; options?: SelectOption[] };
  #takeover?: { done: PromiseWithResolvers<void>; timer: NodeJS.Timeout };
  #closed = false;

  constructor(private readonly source: LiveViewSource) {}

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
        const tab = this.#screencast?.tab;
        if (tab && (this.#picture || tab.dialog)) yield this.#frameOf(tab);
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
    const tab = this.#watchers.size > 0 ? this.source.tabs()?.current : undefined;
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
    const tab = await this.source.open();
    this.#takeover?.timer.refresh();
    if (command.type === "take") {
      this.#takeover ??= {
        done: Promise.withResolvers(),
        timer: setTimeout(() => this.#release(), ABANDONED_MS).unref(),
      };
    } else if ("id" in command) await this.#changeTab(command);
    else {
      await this.#input.perform(tab, command);
      if (command.type === "choose") this.#select = undefined;
      else if (command.type === "key" || (command.type === "mouse" && command.action === "up")) this.#findSelect(tab);
      else return;
    }
    this.#wakeAll();
  }

  close(): void {
    this.#closed = true;
    this.#release();
  }

  #frameOf(tab: Tab): ScreenFrame {
    const select = this.#select;
    return {
      ...(this.#picture ?? NO_PICTURE),
      url: tab.url,
      takenOver: this.#takeover !== undefined,
      tabs: this.source.tabs()?.all.map((it) => ({ id: it.targetId, url: it.url, current: it === tab })) ?? [],
      dialog: tab.dialog,
      options: select?.tab === tab && select.version === tab.version ? select.options : undefined,
    };
  }

  async #changeTab({ type, id }: { type: string; id: string }): Promise<void> {
    const tabs = this.source.tabs();
    const tab = tabs?.all.find(({ targetId }) => targetId === id);
    if (!tabs || !tab) throw new ErrandError("not-found", "That tab has closed.");
    if (type === "select-tab") tabs.select(tab);
    else tabs.close(tab);
    await this.source.open();
  }

  /** Not waited for: the input may have begun a navigation, which would hold up the next. */
  #findSelect(tab: Tab): void {
    const select = { tab, version: tab.version, options: this.#frameOf(tab).options };
    this.#select = select;
    focusedSelect(tab).then(
      (options) => {
        if (!options && !select.options) return;
        select.options = options;
        this.#wakeAll();
      },
      // A dialog or a page that broke shows by itself.
      (error) => error instanceof ErrandError || this.source.onError(error),
    );
  }

  #release(): void {
    this.#select = undefined;
    clearTimeout(this.#takeover?.timer);
    this.#takeover?.done.resolve();
    this.#takeover = undefined;
    this.#wakeAll();
  }

  #wakeAll(): void {
    for (const wake of this.#watchers) wake();
  }

  #startScreencast({ cdp }: Tab): () => void {
    const { onError } = this.source;
    const show = ({ data, metadata, sessionId }: Protocol.Page.ScreencastFrameEvent): void => {
      this.#picture = { jpegBase64: data, width: metadata.deviceWidth, height: metadata.deviceHeight };
      this.#wakeAll();
      // Chromium sends more only as frames are acknowledged, which bounds what an animation costs.
      setTimeout(() => cdp.send("Page.screencastFrameAck", { sessionId }).catch(onError), FRAME_INTERVAL_MS);
    };
    const wake = (): void => this.#wakeAll();
    cdp.on("Page.screencastFrame", show);
    for (const event of UNPAINTED_CHANGES) cdp.on(event, wake);
    cdp.send("Page.startScreencast", { format: "jpeg", quality: 70 }).catch(onError);
    return () => {
      cdp.off("Page.screencastFrame", show);
      for (const event of UNPAINTED_CHANGES) cdp.off(event, wake);
      cdp.send("Page.stopScreencast").catch(onError);
    };
  }
}
