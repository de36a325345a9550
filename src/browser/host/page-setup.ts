import type { CDPSession } from "puppeteer-core";
import type { BrowserOptions } from "../../core/browser-options.ts";
import type { HttpLogin } from "../../core/secrets.ts";
import { within } from "../../core/time.ts";
import type { ContextScope } from "./deps.ts";
import { emulate, type TargetKind } from "./emulation.ts";
import { HttpAuth } from "./http-auth.ts";
import { Interceptor, type RequestFilter } from "./interceptor.ts";

const UPDATE_WAIT_MS = 500;
const RECONNECT_WAIT_MS = 5000;

/** What holds in every page, frame and worker of one context: its browser options and HTTP logins, and being frozen. */
export class PageSetup {
  options: BrowserOptions = {};
  readonly #auth: HttpAuth;
  readonly #sessions = new Map<CDPSession, { kind: TargetKind; interceptor: Interceptor }>();
  #frozen = false;
  #prepare?: (cdp: CDPSession) => Promise<unknown>;

  constructor(
    private readonly scope: ContextScope,
    private readonly filter?: RequestFilter,
  ) {
    this.#auth = new HttpAuth(scope.notice);
  }

  /** For a target that has not run yet. It must come before whoever lets the target's children run. */
  attach(cdp: CDPSession, kind: TargetKind): Interceptor {
    const { onError } = this.scope;
    const interceptor = new Interceptor(cdp, this.#auth, onError, this.filter);
    this.#sessions.set(cdp, { kind, interceptor });
    cdp.on("Target.attachedToTarget", ({ sessionId, targetInfo }) => {
      const child = cdp.connection()?.session(sessionId);
      if (child) this.attach(child, targetInfo.type);
    });
    cdp.on("Target.detachedFromTarget", () => this.detached());
    emulate(cdp, kind, this.options).catch(onError);
    this.#prepare?.(cdp).catch(onError);
    // A dedicated worker's requests go through its page.
    if (kind !== "worker") interceptor.update().catch(onError);
    return interceptor;
  }

  /** A process has one locale and time zone, which go with the target that set them, so the others set them again. */
  detached(): void {
    for (const cdp of this.#sessions.keys()) if (cdp.detached) this.#sessions.delete(cdp);
    const { locale, timezone } = this.options;
    for (const [cdp, { kind }] of this.#sessions)
      emulate(cdp, kind, { locale, timezone }, "process").catch(this.scope.onError);
  }

  /** Once, before the context's first page. */
  async setOptions(options: BrowserOptions): Promise<void> {
    const { connection, browserContextId } = this.scope;
    this.options = options;
    await Promise.all([
      ...this.#sessions.entries().map(([cdp, { kind }]) => emulate(cdp, kind, options)),
      options.geolocation &&
        connection.send("Browser.grantPermissions", { browserContextId, permissions: ["geolocation"] }),
    ]);
  }

  async setLogins(logins: readonly HttpLogin[]): Promise<void> {
    if (logins.length + this.#auth.logins.length === 0) return;
    this.#auth.logins = logins;
    const own = [...this.#sessions.values()].filter(({ kind }) => kind !== "worker");
    // Chromium applies it at once, though a page that is busy may be slow to answer.
    await within(
      UPDATE_WAIT_MS,
      Promise.all(own.map(({ interceptor }) => interceptor.update().catch(this.scope.onError))),
    );
  }

  /** Runs for every session, now and later. Documents that are open then also see the browser's own interception. */
  async prepareEach(prepare: (cdp: CDPSession) => Promise<unknown>): Promise<void> {
    this.#prepare = prepare;
    const prepared = this.#sessions
      .entries()
      .flatMap(([cdp, { kind, interceptor }]) => [prepare(cdp), kind !== "worker" && interceptor.reconnect()]);
    await within(RECONNECT_WAIT_MS, Promise.allSettled(prepared));
  }

  /** A frozen page runs no timer, worker or request, and keeps its state. */
  async setFrozen(frozen: boolean): Promise<void> {
    if (frozen === this.#frozen) return;
    this.#frozen = frozen;
    const { onError } = this.scope;
    const pages = [...this.#sessions].filter(([, { kind }]) => kind === "page").map(([cdp]) => cdp);
    // Chromium freezes only a hidden page, and one with the focus never is. A page with a dialog would not answer.
    const focus = (): void => {
      for (const cdp of pages) cdp.send("Emulation.setFocusEmulationEnabled", { enabled: !frozen }).catch(onError);
    };
    if (frozen) focus();
    const state = frozen ? "frozen" : "active";
    const set = pages.map((cdp) => cdp.send("Page.setWebLifecycleState", { state }).catch(onError));
    if (!frozen) focus();
    await Promise.all(set);
  }
}
