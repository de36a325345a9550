import type { BrowserSession, SessionState } from "../../core/browser.ts";
import { ignoreKind } from "../../core/error.ts";
import { BATCH_LOGINS, type Records } from "../../core/store.ts";
import type { Context } from "../context.ts";
import { SIGNED_IN_BY } from "../login.ts";

/** Reading a browser's storage may take at most this share of a batch's time. */
const TIME_SHARE = 0.02;

interface Stored {
  state: SessionState;
  signedInBy: unknown;
  typedSecret: boolean;
}

/** A batch's cookies and storage, kept until it ends, for the server that goes on with it. */
export class SavedLogin {
  #last?: Stored;
  #nextAt = 0;

  constructor(
    private readonly records: Records,
    private readonly taskId: string,
    private readonly context: Context,
  ) {}

  async restore(): Promise<void> {
    const { browser, memory, secrets } = this.context;
    const stored = browser && (await this.records.get<Stored>(BATCH_LOGINS, this.taskId));
    if (!stored) return;
    browser.adopt(stored.state);
    if (stored.signedInBy) memory.set(SIGNED_IN_BY, stored.signedInBy);
    secrets.typed ||= stored.typedSecret;
  }

  /** `tabs` are those that rows start from. */
  async save(browser: BrowserSession, tabs: SessionState["tabs"], { now = false } = {}): Promise<void> {
    const started = performance.now();
    if (!browser.used || (started < this.#nextAt && !now)) return;
    const { storage } = await browser.export();
    this.#nextAt = started + (performance.now() - started) / TIME_SHARE;
    const { memory, secrets } = this.context;
    // The tab's own sessionStorage is that of the start, and `storage` has today's.
    const current = tabs.map((tab) => ({
      ...tab,
      sessionStorage: storage.origins.find(({ origin }) => tab.url.startsWith(`${origin}/`))?.sessionStorage,
    }));
    const stored = {
      state: { storage, tabs: current },
      signedInBy: memory.get(SIGNED_IN_BY),
      typedSecret: secrets.typed,
    };
    if (Bun.deepEquals(stored, this.#last)) return;
    this.#last = stored;
    // A fleet with no key stores no login.
    await this.records.put(BATCH_LOGINS, this.taskId, stored).catch(ignoreKind("unsupported"));
  }

  async remove(): Promise<void> {
    if (this.context.browser) await this.records.delete(BATCH_LOGINS, this.taskId);
  }
}
