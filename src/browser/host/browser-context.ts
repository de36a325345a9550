import { join } from "node:path";
import type { Protocol } from "puppeteer-core";
import type { BrowserTurn, StorageState } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { FilePart } from "../../core/message.ts";
import type { PageEvent } from "../../core/page.ts";
import { within } from "../../core/time.ts";
import type { Workspace } from "../../core/workspace.ts";
import { ContextProxy } from "../../net/proxy.ts";
import { holdWrites, stopHolding } from "../guard/write-channels.ts";
import { WriteGate } from "../guard/write-gate.ts";
import { Ledger } from "../ledger/ledger.ts";
import { NetworkWatch } from "../ledger/network.ts";
import { SocketWatch } from "../ledger/sockets.ts";
import { Workers } from "../ledger/workers.ts";
import { RequestLog } from "../logs/requests.ts";
import type { Tab, TabOwner } from "../tab/tab.ts";
import type { TimeoutSettings } from "../tab/timeouts.ts";
import { ON_ANOTHER_MACHINE, remoteRoute } from "./attach.ts";
import type { Chromium } from "./chromium.ts";
import { readCookies } from "./cookies.ts";
import type { HostDeps } from "./deps.ts";
import { Downloads } from "./downloads.ts";
import { loginIn } from "./http-auth.ts";
import type { Interceptor } from "./interceptor.ts";
import { Notices } from "./notices.ts";
import { PageSetup } from "./page-setup.ts";
import { PageSignals, type PrintRequest } from "./page-signals.ts";
import { printCopy } from "./print.ts";
import type { SessionConfig } from "./session-config.ts";
import { StorageLimit } from "./storage-limit.ts";
import { Tabs } from "./tabs.ts";
import type { PageTarget } from "./targets.ts";

const LAST_READ_MS = 2000;

/** The session that has taken a context. */
export interface BrowserContextOwner {
  readonly refs: { next: number };
  readonly notices: Notices;
  readonly writes: WriteGate;
  readonly config?: SessionConfig;
  readonly turn?: BrowserTurn;
  switched(): void;
  /** The context has gone: with Chromium, unless another cause is given. */
  lost(context: BrowserContext, cause?: ErrandError): void;
}

interface DownloadedPdf {
  name: string;
  url: string;
  path: string;
}

/** One of Chromium's isolated contexts, with its proxy, tabs and downloads. It serves one session, once. */
export class BrowserContext implements TabOwner {
  readonly tabs: Tabs;
  readonly downloads: Downloads;
  readonly setup: PageSetup;
  readonly #storageLimit: StorageLimit;
  readonly timeouts: TimeoutSettings;
  clipboard?: string;
  readonly onError = (error: unknown): undefined => this.chromium.onError(error);
  readonly ledger = new Ledger({
    mask: (text) => this.session.config?.mask(text) ?? text,
    wrote: (write) => this.session.turn?.onWrite?.(write),
    warn: (text) => this.session.turn?.onWarning?.(text),
  });
  readonly requests = new RequestLog(this.ledger);
  readonly network = new NetworkWatch(this.ledger, this.onError);
  readonly sockets = new SocketWatch(this.ledger);
  readonly workers = new Workers([this.network, this.sockets], this.onError);
  session: BrowserContextOwner = {
    refs: { next: 1 },
    notices: new Notices(),
    writes: new WriteGate({ notices: new Notices(), takenOver: false }),
    switched() {},
    lost() {},
  };
  #pdf?: { file: DownloadedPdf; pageVersion: string };
  #closed?: Promise<void>;
  #holding?: Promise<void>;
  #hasHttpLogin = false;
  readonly #isShared: boolean;
  #readingCookies: Promise<unknown> = Promise.resolve();

  /** With one empty tab, ready for use. */
  static async create(chromium: Chromium, deps: HostDeps): Promise<BrowserContext> {
    const proxy = new ContextProxy(deps.egress);
    let context: BrowserContext | undefined;
    try {
      // Without that rule, Chromium would reach loopback directly.
      const route = chromium.process.attached?.remote
        ? remoteRoute(deps.policy)
        : { proxyServer: await proxy.listen(), proxyBypassList: "<-loopback>" };
      const { browserContextId } = await chromium.connection.send("Target.createBrowserContext", {
        ...route,
        disposeOnDetach: true,
      });
      context = new BrowserContext(chromium, browserContextId, proxy, deps);
      await Promise.all([context.tabs.add(), context.#allowDownloads()]);
      return context;
    } catch (error) {
      proxy.close();
      void context?.close();
      throw error;
    }
  }

  private constructor(
    readonly chromium: Chromium,
    readonly id: string,
    readonly proxy: ContextProxy,
    { settings, tuning }: HostDeps,
  ) {
    this.#isShared = Boolean(settings.browserUrl);
    this.timeouts = { navigationMs: settings.navigationTimeoutSecs * 1000, writeMs: settings.writeTimeoutSecs * 1000 };
    const shared = {
      connection: chromium.connection,
      browserContextId: id,
      onError: chromium.onError,
      notice: (notice: PageEvent | string) => this.session.notices.add(notice),
    };
    const { browserUrl = "" } = settings;
    this.setup = new PageSetup(shared, this.isRemote ? (url) => proxy.allows(url, new URL(browserUrl)) : undefined);
    this.#storageLimit = new StorageLimit(settings.maxStorageBytes ?? tuning.storageBytes, chromium.onError);
    const signals = new PageSignals({
      ...shared,
      webgl: settings.browserWebgl,
      browserOptions: () => this.setup.options,
      print: (request) => this.#print(request),
    });
    this.tabs = new Tabs({
      ...shared,
      prepare: (cdp) => {
        signals.listen(cdp);
        this.#storageLimit.follow(cdp);
        return this.setup.attach(cdp, "page");
      },
      windowSize: chromium.windowSize,
      maxTabs: settings.maxTabs,
      floodPopups: tuning.floodPopups,
      owner: this,
      switched: () => this.session.switched(),
    });
    this.downloads = new Downloads({
      ...shared,
      dir: this.#downloadDir,
      settings,
      refusal: this.isRemote ? ON_ANOTHER_MACHINE : undefined,
      stalledMs: tuning.stalledDownloadMs,
      whyFailed: (url) => this.whyUnreachable(url),
      saved: (...download) => this.#saved(...download),
    });
    chromium.contexts.set(id, this);
  }

  get isRemote(): boolean {
    return Boolean(this.chromium.process.attached?.remote);
  }

  get refs(): { next: number } {
    return this.session.refs;
  }

  get writes(): WriteGate {
    return this.session.writes;
  }

  get isPrivate(): boolean {
    return this.#hasHttpLogin || this.proxy.reachedPrivate;
  }

  /** From now on, every write goes through the session's gate. */
  holdWrites(): Promise<void> {
    this.#holding ??= holdWrites(this, this.#isShared);
    return this.#holding;
  }

  /** The PDF that was downloaded last, until the next action, navigation or change of tab. */
  get pdf(): DownloadedPdf | undefined {
    return this.#pdf?.pageVersion === this.#pageVersion ? this.#pdf.file : undefined;
  }

  currentTab(): Promise<Tab> {
    return this.tabs.usable();
  }

  /** A page that is no tab, and closes when it is disposed of. */
  async hiddenPage(): Promise<PageTarget & Disposable & { interceptor: Interceptor }> {
    const { cdp, targetId } = await this.tabs.targets.create();
    const interceptor = this.setup.attach(cdp, "page");
    cdp.send("Runtime.runIfWaitingForDebugger").catch(this.chromium.onError);
    return { cdp, targetId, interceptor, [Symbol.dispose]: () => this.tabs.targets.close(targetId) };
  }

  /** Resolves once new tabs are ready and the downloads that have begun are saved. */
  async idle(): Promise<void> {
    await this.tabs.arrived();
    // A page announces a download just before the browser does. Any reply comes after both.
    if (this.tabs.all.some(({ navigations }) => navigations.downloads > 0))
      await this.chromium.connection.send("Browser.getVersion").catch(this.chromium.onError);
    await this.downloads.finished();
  }

  /** With `only`, the others are kept for later. */
  takeEvents(only?: (event: PageEvent) => boolean): PageEvent[] {
    const { current } = this.tabs;
    const status = current?.navigations.takeErrorStatus();
    if (current && status)
      this.session.notices.add({
        type: "http-error",
        url: current.url,
        status,
        retryAfterSecs: current.response?.retryAfterSecs,
      });
    const outcomes = this.ledger.takeEvents(only);
    // The ledger's word on a form's error page says more.
    const isTold = ({ type }: PageEvent): boolean =>
      type === "http-error" && outcomes.some((event) => event.type === type || event.type === "signed-out");
    const events = [...outcomes, ...this.session.notices.take(only).filter((event) => !isTold(event))];
    if (only) return events;
    const running = this.downloads.running.map((name): PageEvent => ({ type: "download-pending", name }));
    const dialogs = this.tabs.all.flatMap((tab) => {
      const closed = tab.watchdog.closedDialogs.splice(0);
      return tab === current ? closed : closed.map((event) => ({ ...event, tab: this.tabs.numberOf(tab) }));
    });
    return [...dialogs, ...events, ...running];
  }

  async takeLogin(url: URL): Promise<string> {
    const login = loginIn(url);
    if (login) {
      this.#hasHttpLogin = true;
      this.session.config?.addLogin(url.origin, login);
      await this.session.config?.applyAccess(this);
    }
    return Object.assign(new URL(url), { username: "", password: "" }).href;
  }

  whyUnreachable(url: string): Error | undefined {
    return this.proxy.explain(url);
  }

  cookies(): Promise<StorageState["cookies"]> {
    const cookies = readCookies(this.chromium.connection, this.id);
    this.#readingCookies = Promise.allSettled([cookies]);
    return cookies;
  }

  downloading(event: Protocol.Browser.DownloadWillBeginEvent): void {
    this.downloads.begin(event);
    this.network.downloadBegan(this.tabs.current?.targetId ?? "", event.url);
    void this.tabs.arrived().then(() => this.tabs.dropIfEmptyPopup(event.frameId));
  }

  async checkStorage(): Promise<void> {
    if (!(await this.#storageLimit.isExceeded(this.tabs.all)) || this.#closed) return;
    const limit = `${Math.round(this.#storageLimit.bytes / 2 ** 20)} MiB`;
    this.lost(
      new ErrandError(
        "too-large",
        `This context's pages stored over ${limit} (ERRAND_MAX_STORAGE_BYTES), and were closed.`,
      ),
    );
  }

  lost(cause?: ErrandError): void {
    for (const tab of this.tabs.all) tab.watchdog.browserLost(cause);
    this.downloads.abandon(cause?.message ?? "Chromium stopped.");
    void this.close();
    this.session.lost(this, cause);
  }

  close(): Promise<void> {
    this.#closed ??= this.#dispose().catch(this.chromium.onError);
    return this.#closed;
  }

  async #dispose(): Promise<void> {
    const { contexts, connection } = this.chromium;
    contexts.delete(this.id);
    this.proxy.close();
    // Chromium never answers for a context that has gone, and the open command would hold all of it in memory.
    await within(LAST_READ_MS, this.#readingCookies);
    await Promise.all([
      this.downloads.close(),
      connection.send("Target.disposeBrowserContext", { browserContextId: this.id }),
    ]);
    await stopHolding(this);
  }

  #print({ html, origin, title }: PrintRequest): void {
    this.downloads.make(`${title.trim().replace(/[/\\]/g, "-") || "page"}.pdf`, origin, async () => {
      using page = await this.hiddenPage();
      return await printCopy(page, this.session.config?.mask(html) ?? html, origin);
    });
  }

  get #pageVersion(): string {
    const tab = this.tabs.current;
    return `${tab?.targetId} ${tab?.version} ${tab?.navigations.actions}`;
  }

  get #downloadDir(): string {
    return join(this.chromium.process.downloadDir, this.id);
  }

  async #allowDownloads(): Promise<void> {
    // Chromium names each file by an id, so no page has a say in where it lands.
    await this.chromium.connection.send("Browser.setDownloadBehavior", {
      behavior: this.isRemote ? "deny" : "allowAndName",
      browserContextId: this.id,
      downloadPath: this.#downloadDir,
      eventsEnabled: true,
    });
  }

  #saved({ filename: name, mediaType, size }: FilePart, workspace: Workspace, url: string): void {
    const readable = mediaType === "application/pdf";
    if (readable) this.#pdf = { file: { name, url, path: workspace.pathOf(name) }, pageVersion: this.#pageVersion };
    this.session.notices.add({ type: "download-saved", name, size, readable });
  }
}
