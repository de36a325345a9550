import type { Protocol } from "puppeteer-core";
import type { SavedTab } from "../../core/browser.ts";
import { ErrandError, messageOf } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import type { Tab } from "../tab/tab.ts";
import type { Interceptor } from "./interceptor.ts";

export type SavedPage = Pick<SavedTab, "url" | "fromAction" | "response" | "fingerprint">;

const LOAD_TIMEOUT_MS = 30_000;
const COPY_TIMEOUT_MS = 1000;
const FINGERPRINT_TIMEOUT_MS = 5000;
/** They describe the bytes on the wire, or would act a second time. */
const DROPPED_HEADERS = /^(content-(encoding|length)|transfer-encoding|set-cookie|clear-site-data)$/i;

interface MainDocument {
  url: string;
  loaderId: string;
  fromAction: boolean;
  response?: Protocol.Network.Response;
  copy?: SavedTab["response"];
  fingerprint?: string;
}

/**
 * A tab's page, as it can be brought back. Any link may act (`/order?item=1`), so a page that an action led to is never
 * requested again: it comes back from a copy of its response, or not at all.
 */
export class RestorablePage {
  /** The page that the tab stands for and has not loaded. */
  unloaded?: SavedPage;
  readonly #tab: Tab;
  readonly #interceptor: Interceptor;
  #document?: MainDocument;
  #loading?: Promise<void>;
  #next: Pick<MainDocument, "fromAction" | "response" | "copy">;

  constructor(tab: Tab, interceptor: Interceptor, popup: boolean) {
    this.#tab = tab;
    this.#interceptor = interceptor;
    this.#next = { fromAction: popup };
    const { cdp, targetId } = tab;
    cdp.on("Page.frameRequestedNavigation", ({ frameId, disposition }) => {
      this.#next.fromAction ||= frameId === targetId && disposition === "currentTab";
    });
    cdp.on("Page.frameStartedNavigating", ({ frameId, navigationType }) => {
      this.#next.fromAction ||= frameId === targetId && navigationType === "historyDifferentDocument";
    });
    cdp.on("Network.responseReceived", ({ type, frameId, response }) => {
      if (type === "Document" && frameId === targetId) this.#next.response = response;
    });
    cdp.on("Page.frameNavigated", ({ frame: { parentId, url, loaderId, unreachableUrl } }) => {
      if (!parentId) tab.watchdog.discardsPage = false;
      if (parentId || url === "about:blank") return;
      this.#document = { ...this.#next, url: unreachableUrl ?? url, loaderId };
      this.#next = { fromAction: false };
      this.unloaded = undefined;
    });
  }

  get url(): string {
    return this.unloaded?.url ?? this.#tab.url;
  }

  /** As far as it is known without asking the page. */
  get saved(): SavedPage {
    const document = this.#repeatable;
    return (
      this.unloaded ?? {
        url: this.#tab.url,
        fingerprint: this.#document?.fingerprint,
        ...(document && { fromAction: true, response: document.copy }),
      }
    );
  }

  /** Makes the tab stand for another page. Its own goes when the tab is next used, which often opens a third. */
  async discard({ url, fromAction, response }: SavedPage = { url: "about:blank" }): Promise<void> {
    const { watchdog } = this.#tab;
    this.unloaded = { url, fromAction, response };
    watchdog.discardsPage = true;
    if (watchdog.dialog) await watchdog.answerDialog(false);
  }

  /** The tab is about to go to this address, so a page that it has not loaded is not needed. */
  async leave(url: string, signal = AbortSignal.timeout(LOAD_TIMEOUT_MS)): Promise<void> {
    // An address with a fragment could be a move within the discarded page.
    if (this.#tab.watchdog.discardsPage && url.includes("#")) await this.#tab.open("about:blank", signal);
    this.unloaded = undefined;
  }

  /** Chromium holds a response only until the page's later requests push it out, so this is done after each turn. */
  async copyResponse(): Promise<void> {
    const document = this.#repeatable;
    if (!document?.response || document.copy || this.#tab.dialog) return;
    const { status, headers } = document.response;
    const { body, base64Encoded } = await this.#tab.cdp
      .send("Network.getResponseBody", { requestId: document.loaderId }, { timeout: COPY_TIMEOUT_MS })
      .catch(() => ({ body: undefined, base64Encoded: false }));
    const kept = Object.entries(headers).filter(([name]) => !DROPPED_HEADERS.test(name));
    // Text comes decoded. In another encoding than its own, the page's forms would send other bytes.
    const faithful =
      base64Encoded ||
      !/[^\p{ASCII}]/u.test(body ?? "") ||
      /charset=["']?utf-8/i.test(`${kept} ${body?.slice(0, 1024)}`);
    if (body === undefined || !faithful) return;
    document.copy = {
      status,
      headers: Object.fromEntries(kept),
      body: base64Encoded ? body : Buffer.from(body).toBase64(),
    };
  }

  /** Notes what the page shows, for a task that waits for an answer about it. */
  async takeFingerprint(): Promise<void> {
    const document = this.#document;
    if (document) document.fingerprint = await this.#fingerprint();
  }

  /** A hash of the page's words and of what its fields hold. One that cannot be read is like no other. */
  async #fingerprint(): Promise<string> {
    const read = (): string => {
      const fields = document.querySelectorAll<HTMLInputElement>("input:not([type=hidden]), textarea, select");
      // biome-ignore lint/performance/useDomNodeTextContent: scripts hold tokens that differ with each load
      return JSON.stringify([document.body?.innerText, Array.from(fields, ({ value, checked }) => [value, checked])]);
    };
    const { frames } = this.#tab;
    const texts = frames.all.map((frame) =>
      frames.ifResponsive(frame, async () => (await frame.run(String(read), [])).value),
    );
    const all = await within(FINGERPRINT_TIMEOUT_MS, Promise.all(texts).catch(this.#tab.owner.onError));
    return all ? Bun.hash(String(all)).toString(36) : crypto.randomUUID();
  }

  /** Loads the page that the tab stands for, if it has not, and tells how. With `unchanged`, it must show what it did. */
  async ensureLoaded(
    tell: (text: string) => void,
    { signal, unchanged }: { signal?: AbortSignal; unchanged: boolean },
  ): Promise<void> {
    const load = async (saved: SavedPage): Promise<void> => {
      const wasDiscarded = this.#tab.watchdog.discardsPage;
      const how = await this.#load(saved, signal ?? AbortSignal.timeout(LOAD_TIMEOUT_MS));
      if (!wasDiscarded) tell(how);
      if (!unchanged || !saved.fingerprint || saved.fingerprint === (await this.#fingerprint())) return;
      const why = "This page was closed to make room while the task waited for its answer, and is no longer as it was.";
      throw new ErrandError("failed", `${why} Nothing was done. Look at it again, and ask again if need be.`);
    };
    if (this.unloaded) this.#loading ??= load(this.unloaded).finally(() => (this.#loading = undefined));
    await this.#loading;
  }

  async #load({ url, fromAction, response }: SavedPage, signal: AbortSignal): Promise<string> {
    if (fromAction && !response) {
      const why = `This context's pages had been closed. An action led to ${url}, and loading it again might repeat that action.`;
      throw new ErrandError("failed", `${why} Use browser.open to go there, or to another page.`);
    }
    try {
      if (this.#tab.watchdog.discardsPage) await this.leave(url, signal);
      if (response) await this.#answerWith(response);
      await this.#tab.open(url, signal);
    } catch (cause) {
      signal.throwIfAborted();
      if (!(cause instanceof ErrandError)) throw cause;
      throw new ErrandError(
        cause.kind,
        `This context's page had been closed, and did not load again. ${messageOf(cause)}`,
      );
    } finally {
      if (response) await this.#answerWith(undefined);
    }
    const how = response ? "reloaded from a copy, with no new request for it" : "loaded afresh";
    return `This context's pages had been closed, and ${url} was ${how}: earlier refs and unsent input are gone.`;
  }

  /** The document, if requesting the tab's address could repeat an action. One that only a script has set cannot. */
  get #repeatable(): MainDocument | undefined {
    const document = this.#document;
    return document?.fromAction && document.url === this.#tab.url.replace(/#.*/s, "") ? document : undefined;
  }

  #answerWith(copy: SavedTab["response"]): Promise<void> {
    const { cdp, targetId } = this.#tab;
    let unused = copy;
    this.#next = { fromAction: Boolean(copy), copy };
    return this.#interceptor.handleDocuments(
      copy && {
        stage: "Request",
        handle({ requestId, frameId }) {
          if (!unused || frameId !== targetId) return undefined;
          unused = undefined;
          const responseHeaders = Object.entries(copy.headers).flatMap(([name, values]) =>
            values.split("\n").map((value) => ({ name, value })),
          );
          return cdp.send("Fetch.fulfillRequest", {
            requestId,
            responseCode: copy.status,
            responseHeaders,
            body: copy.body,
          });
        },
      },
    );
  }
}
