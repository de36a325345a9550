import type { ScreenCommand, ScreenFrame, SelectOption } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { Secrets } from "../../core/secrets.ts";
import { within } from "../../core/time.ts";
import type { Tab } from "../tab/tab.ts";
import { focusedSelect } from "./focused-select.ts";
import { RemoteInput } from "./remote-input.ts";
import { hidesSecrets, type Picture, Screencast } from "./screencast.ts";
import type { Tabs } from "./tabs.ts";

export interface LiveViewSource {
  onError(error: unknown): void;
  tabs(): Tabs | undefined;
  /** The current tab, opened if there is none. */
  open(): Promise<Tab>;
  toolAtWork(): boolean;
}

const NO_PICTURE: Picture = { jpegBase64: "", width: 0, height: 0 };
const CAPTURE_WAIT_MS = 1000;
/** After this long with no command, a person who took over is taken to have left. */
const ABANDONED_MS = 600_000;

/** The live view of one session, and a person's taking it over. It does no work while nobody watches. */
export class LiveView {
  readonly #input = new RemoteInput();
  readonly #watchers = new Set<() => void>();
  #screencast?: Screencast;
  #secrets?: Secrets;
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

  /** For a tool that is about to act: waits until no part of the page is hidden for a picture. */
  async captured(): Promise<void> {
    if (this.#screencast) await within(CAPTURE_WAIT_MS, this.#screencast.captured);
  }

  async *watch(signal: AbortSignal, secrets?: Secrets): AsyncIterable<ScreenFrame> {
    this.#secrets = secrets;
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
        if (tab && (this.#screencast?.picture || tab.dialog || hidesSecrets(this.#secrets))) yield this.#frameOf(tab);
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
    this.#screencast =
      tab &&
      new Screencast(tab, {
        secrets: () => this.#secrets,
        mayCapture: () => this.#takeover !== undefined || !this.source.toolAtWork(),
        changed: () => this.#wakeAll(),
        onError: this.source.onError,
      });
  }

  async control(command: ScreenCommand, secrets?: Secrets): Promise<void> {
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
      const onlyLooks = command.type === "wheel" || (command.type === "mouse" && command.action !== "down");
      if (this.#screencast?.alert && !onlyLooks) {
        this.#screencast.alert = undefined;
        this.#wakeAll();
      }
      await this.#input.perform(tab, command, secrets);
      if (command.type === "choose") this.#select = undefined;
      else if (command.type === "key" || (command.type === "mouse" && command.action === "up")) this.#findSelect(tab);
      else if (onlyLooks) return;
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
      ...(this.#screencast?.picture ?? NO_PICTURE),
      url: tab.url,
      takenOver: this.#takeover !== undefined,
      tabs: this.source.tabs()?.all.map((it) => ({ id: it.targetId, url: it.url, current: it === tab })) ?? [],
      dialog: tab.dialog,
      alert: this.#screencast?.alert,
      needsHttpLogin: tab.response?.status === 401 || tab.navigations.failure?.errorText.includes("INVALID_AUTH"),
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
    this.#input.stopOpening();
    this.#select = undefined;
    clearTimeout(this.#takeover?.timer);
    this.#takeover?.done.resolve();
    this.#takeover = undefined;
    this.#wakeAll();
  }

  #wakeAll(): void {
    for (const wake of this.#watchers) wake();
  }
}
