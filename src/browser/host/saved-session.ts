import type { SessionState } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import { isDisconnected } from "../cdp-errors.ts";
import type { BrowserContext } from "./browser-context.ts";
import { checkpoint, EMPTY_STATE, readState, savedTabs } from "./state.ts";

/** How long a task's end waits for the storage to be read, and a turn's start for a reading to be out of its way. */
const READ_WAIT_MS = 1000;
/** After a direct call, storage is read once no other has come for this long, or for ten times what a reading takes. */
const LEAST_READ_DELAY_MS = 250;

const STORAGE_LOST = "What this context's last turn put in localStorage, sessionStorage or IndexedDB may be lost.";

/** What a session would come back to if its pages went now. */
export class SavedSession {
  state?: SessionState;
  /** A turn has ended whose storage has not been read. */
  #stale = false;
  /** Grows when a reading under way would be out of date. */
  #version = 0;
  #timer?: Timer;
  #reading?: Promise<void>;
  #readMs = 0;

  constructor(private readonly onError: (error: unknown) => undefined) {}

  get #known(): SessionState {
    return this.state ?? EMPTY_STATE;
  }

  /** The pages are about to be used, or closed. */
  async interrupt(): Promise<void> {
    this.#version++;
    clearTimeout(this.#timer);
    if (this.#reading) await within(READ_WAIT_MS, this.#reading);
  }

  /** Cookies and tabs at once. Storage costs more, so with `deferStorage` it waits for a pause. */
  async afterTurn(context: BrowserContext, deferStorage: boolean): Promise<void> {
    void this.interrupt();
    const version = this.#version;
    const state = await checkpoint(context, this.#known).catch(this.onError);
    if (!state || version !== this.#version) return;
    this.state = state;
    this.#stale = context.tabs.changedOrigins.length > 0;
    if (!this.#stale) return;
    const read = (): Promise<void> => {
      this.#reading = this.#readStorage(context, version).finally(() => (this.#reading = undefined));
      return this.#reading;
    };
    if (deferStorage) this.#timer = setTimeout(read, Math.max(LEAST_READ_DELAY_MS, 10 * this.#readMs)).unref();
    else await within(READ_WAIT_MS, read());
  }

  /** All of it, as it is now. */
  async export(context: BrowserContext): Promise<SessionState> {
    try {
      await context.setup.setFrozen(false);
      return await readState(context, this.#known, [...context.tabs.visited.origins]);
    } catch (error) {
      throw isDisconnected(error) ? new ErrandError("unavailable", "Chromium stopped. Try again.") : error;
    }
  }

  /** With `fingerprints`, each page can be told from what loads in its place. */
  async park(context: BrowserContext, { fingerprints }: { fingerprints: boolean }): Promise<SessionState> {
    this.state = { ...this.#known, tabs: savedTabs(context) };
    await this.interrupt();
    if (fingerprints) await Promise.all(context.tabs.restorable.map(({ page }) => page.takeFingerprint()));
    const state = await this.export(context).catch(this.onError);
    if (state && context.chromium.process.alive) this.#stale = false;
    return this.afterLoss(state);
  }

  /** The pages have gone. */
  afterLoss(state = this.#known): SessionState {
    void this.interrupt();
    const { storage } = state;
    this.state = this.#stale
      ? { ...state, storage: { ...storage, omitted: [...(storage.omitted ?? []), STORAGE_LOST] } }
      : state;
    this.#stale = false;
    return this.state;
  }

  /** Gives up first the storage and copies of pages, then the rest. */
  evict(): SessionState {
    const { storage, tabs } = this.#known;
    const hadStorage =
      storage.origins.length > 0 || tabs.some((tab) => tab.sessionStorage ?? tab.otherOrigins ?? tab.response);
    const what = hadStorage ? "localStorage, sessionStorage and IndexedDB" : "cookies and tabs";
    const omitted = [`This context's ${what} were too large to keep while it was parked, and are gone.`];
    this.state = {
      storage: { cookies: hadStorage ? storage.cookies : [], origins: [], omitted },
      tabs: hadStorage ? tabs.map(({ url, fromAction, fingerprint }) => ({ url, fromAction, fingerprint })) : [],
    };
    return this.state;
  }

  async #readStorage(context: BrowserContext, version: number): Promise<void> {
    const started = performance.now();
    const state = await readState(context, this.#known, context.tabs.changedOrigins).catch(this.onError);
    this.#readMs = performance.now() - started;
    if (!state || version !== this.#version || !context.chromium.process.alive) return;
    this.state = state;
    this.#stale = false;
    context.tabs.visited.left.clear();
  }
}
