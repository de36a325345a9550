// Keeps the model from giving a task's private data to a site that is not the task's.
import { unescape as percentDecode } from "node:querystring";
import { webAddress, webAddressesIn } from "../../core/addresses.ts";
import { approvalQuestion } from "../../core/approval.ts";
import type { BrowserTurn, TaskSites } from "../../core/browser.ts";
import { withoutTokens } from "../../core/credentials.ts";
import { ErrandError } from "../../core/error.ts";
import { fileNamesIn, readableText } from "../../core/message.ts";
import { clip } from "../../core/page-text.ts";
import { allows } from "../../core/policy.ts";
import { within } from "../../core/time.ts";
import { HAS_READ, type ToolContext } from "../../core/tool.ts";
import { readTextSlice } from "../../files/read-text.ts";
import { workspaceFile } from "../../files/source.ts";
import type { ChromiumSession } from "../host/session.ts";
import { sessionOf } from "../host/session-of.ts";
import { siteOf } from "../ledger/network.ts";
import type { TargetSlot } from "../page/actions/targets.ts";
import type { Frame } from "../tab/frame.ts";
import { isPath, type Tab, urlOf } from "../tab/tab.ts";

const KEPT_LINKS = 50_000;
const FILE_BYTES = 8 * 2 ** 20;
const LINKS_MS = 2000;

/** Hashes of the addresses that stood on the pages which the model has seen. */
const seenLinks = new WeakMap<TaskSites, Set<unknown>>();
const declined = new WeakMap<BrowserTurn, Set<string>>();

const linkKey = (address: string): unknown => Bun.hash(URL.parse(address)?.href ?? address);

/** Those that a redirect, or a link or an image made of the text, could lead to. */
function addressesInside(text: string): string[] {
  const found = text.matchAll(/(?:https?:|(?<![\w:/]))\/\/([\w[][^\s"'<>()]*)/gi);
  return [...found].flatMap(([all, rest]) => webAddressesIn(all.startsWith("/") ? `https://${rest}` : all)).map(String);
}

/** The checks of one call of a browser tool. They bind only the model, and only once the task has something private. */
export class SiteGuard {
  readonly #session: ChromiumSession;
  readonly #sites: TaskSites;
  /** The model chose this call before it had seen any page or file, so nobody else has had a say in it. */
  readonly #isCallersChoice: boolean;
  #opened = false;

  constructor(private readonly ctx: ToolContext) {
    const { actor, memory, counters, unattended, message, history } = ctx;
    this.#session = sessionOf(ctx);
    this.#sites = this.#session.turn?.sites ?? { own: [] };
    const hasFiles = fileNamesIn(message.parts).length > 0;
    // An earlier turn's answer may quote a page.
    const hasRead =
      history.length > 0 || (memory.has(HAS_READ) && (unattended || counters.firstReadAt !== counters.replies));
    this.#isCallersChoice = actor !== "model" || !(hasFiles || hasRead);
    this.#sites.hasPrivateData ||= hasFiles;
  }

  get #binds(): boolean {
    const { actor, secrets, options } = this.ctx;
    const origin = URL.parse(this.#session.page?.url ?? "")?.origin ?? "";
    this.#sites.hasPrivateData ||=
      this.#session.isPrivate ||
      secrets.typed ||
      secrets.typedPasswords.all.size > 0 ||
      options.encryptedSecrets !== undefined ||
      secrets.httpLogins.some(({ isFor }) => isFor(origin));
    return actor === "model" && Boolean(this.#sites.hasPrivateData);
  }

  /** Before the call. Gives its arguments with the address that was checked, since a path changes with the page. */
  async checkArguments<Args extends Record<string, unknown>>(args: Args, typedArg = ""): Promise<Args> {
    // A site may make a link or an image of an address that is typed into it.
    if (args[typedArg] && this.#binds) await this.#checkComposed(addressesInside(String(args[typedArg])));
    const name = args.url ? "url" : "open";
    const [given, page = ""] = [args[name], this.#session.page?.url];
    if (!given || typeof given !== "string") return args;
    if (/[?&#][\w.-]+=\*{3}(&|$)/.test(given))
      throw new ErrandError("invalid", "A token in this address is masked. Give the address as it was.");
    // These are opened inside the page.
    const address = /^(blob|data):/.test(given) ? undefined : urlOf(given, page);
    this.#opened = address !== undefined;
    if (address && this.#isCallersChoice) this.#add(address);
    else if (!this.#binds) return args;
    else if (!address) await this.#require(page, "INPUT");
    else {
      const { pathname, searchParams, hash } = new URL(address);
      const inner = addressesInside(percentDecode([pathname, ...searchParams.values(), hash].join(" ")));
      // A redirect keeps the fragment.
      const passedOn = inner.map((url) => url + hash);
      const isLink = passedOn.length > 0 && (await this.#stands(address));
      if (!isLink) await this.#checkComposed([address, ...passedOn]);
    }
    return address && isPath(given) && this.#binds ? { ...args, [name]: address } : args;
  }

  /** Before text or a file goes into an element, or with none into whatever has the focus. */
  async checkInput(tab: Tab, args: object, target?: { frame: Frame; slot: TargetSlot }): Promise<void> {
    if (!this.#binds) return;
    const { dialog } = tab.watchdog;
    // While the focus passes between two sites' frames, both claim it.
    const claims = dialog
      ? [dialog.url.startsWith("http") ? dialog.url : tab.url]
      : target
        ? [await target.frame.call("destinations", target.slot)]
        : await tab.frames.inEach((frame) => frame.call("destinations"));
    const addresses = claims.flatMap((claim) => claim ?? []);
    const fields = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, clip(String(value), 1000)]));
    for (const url of addresses.length > 0 ? addresses : [tab.url]) await this.#require(url, "INPUT", fields);
  }

  /** After the call: takes note of where it led, and of the links there. */
  finish(): void {
    const url = this.#session.page?.url;
    if (url && this.#opened && this.#isCallersChoice) this.#add(url);
    if (this.#binds) void this.#readLinks();
  }

  async #checkComposed(addresses: string[]): Promise<void> {
    for (const url of addresses) if (!this.#isOwn(url) && !(await this.#stands(url))) await this.#require(url, "GET");
  }

  #add(address: string): void {
    const site = siteOf(address);
    if (site && !this.#sites.own.includes(site)) this.#sites.own.push(site);
  }

  #isOwn(address: string): boolean {
    const site = siteOf(address);
    if (!site || this.#sites.own.includes(site)) return true;
    const { message, history, options, secrets } = this.ctx;
    const hosts = [...(options.sites ?? []), ...secrets.offered.flatMap(({ domains }) => domains)];
    const named = [
      ...webAddressesIn([readableText(message.parts), ...history.map(({ task }) => task)].join(" ")),
      ...hosts.map((host) => webAddress(host.replace("*.", "")) ?? `http://${host}`),
    ];
    return named.some((url) => siteOf(String(url)) === site);
  }

  async #readLinks(): Promise<Set<unknown>> {
    const links = seenLinks.getOrInsertComputed(this.#sites, () => new Set());
    const reading = this.#session.context?.tabs.current?.frames.inEach((frame) => frame.call("standingAddresses"));
    const found = (reading && (await within(LINKS_MS, reading).catch(() => undefined))) ?? [];
    if (links.size > KEPT_LINKS) links.clear();
    for (const address of found.flatMap((some) => some ?? [])) links.add(linkKey(address));
    return links;
  }

  /** Whether a page or one of the caller's files has the address as it is. */
  async #stands(address: string): Promise<boolean> {
    const { ctx } = this;
    if ((await this.#readLinks()).has(linkKey(address))) return true;
    // It could have put the address there itself.
    if (allows(ctx.policy, "write-files")) return false;
    const written = address.replace(/^https?:\/\/|\/$/g, "");
    for (const name of fileNamesIn(ctx.message.parts)) {
      const slice = await readTextSlice(workspaceFile(ctx, name), 0, FILE_BYTES, ctx).catch(() => undefined);
      if (slice?.text.includes(written)) return true;
    }
    return false;
  }

  /** Asks once for each site. */
  async #require(address: string, method: "GET" | "INPUT", fields: Record<string, string> = {}): Promise<void> {
    if (this.#isOwn(address)) return;
    const [site, { turn, writes }] = [siteOf(address) as string, this.#session];
    const refused = turn && declined.getOrInsertComputed(turn, () => new Set());
    const wish = method === "GET" ? "use an address that it made up for" : "type or upload on";
    const reason = `The model wants to ${wish} ${site}, which is not one of this task's sites. Let ${site} have the task's private data?`;
    const approval = { method, url: this.ctx.secrets.mask(withoutTokens(address)), fields };
    const asked = refused?.has(site) ? undefined : turn?.approve(approvalQuestion(reason, approval), approval);
    if (await asked?.finally(() => (writes.resumedAt = performance.now()))) return this.#add(address);
    refused?.add(site);
    const rule = "There you may only follow links and read.";
    throw new ErrandError("forbidden", `The caller does not let ${site} have this task's data. ${rule}`);
  }
}
