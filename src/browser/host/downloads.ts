import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Protocol } from "puppeteer-core";
import { messageOf } from "../../core/error.ts";
import type { FilePart } from "../../core/message.ts";
import type { Workspace } from "../../core/workspace.ts";
import type { Settings } from "../../settings.ts";
import { replyOf } from "../ledger/reply.ts";
import { ChangeSignal } from "../tab/change-signal.ts";
import type { ContextScope } from "./deps.ts";

export interface DownloadsOptions extends ContextScope {
  dir: string;
  settings: Pick<Settings, "maxDownloadBytes" | "maxWorkspaceBytes">;
  stalledMs: number;
  /** Why the browser can save no file for Errand, if that is so. */
  refusal?: string;
  /** The cause of a failure, if the network was it. */
  whyFailed(url: string): Error | undefined;
  saved(file: FilePart, workspace: Workspace, url: string): void;
}

interface Download {
  guid: string;
  name: string;
  url: string;
  bytes: number;
  /** A complete download waits here only while no turn has a workspace for it. */
  state: "running" | "complete" | "saving";
  stall: NodeJS.Timeout;
  done: PromiseWithResolvers<void>;
}

const MAX_UNSAVED = 100;
const MAX_MAKING = 3;
const SNIFFED_BYTES = 131_072;
/** Some sites do export HTML as .xls or .doc. */
const NEVER_HTML = /\.(pdf|csv|json|zip|gz|xlsx|docx|pptx|ods|odt|png|jpe?g|gif|webp)$/i;

/** A site whose session has ended sends its sign-in page under the file's name. */
async function whyNoFile(path: string, name: string): Promise<string | undefined> {
  const start = await Bun.file(path).slice(0, SNIFFED_BYTES).text();
  if (/\.x?html?$/i.test(name) || !/^\s*<(!doctype html|html)/i.test(start)) return undefined;
  if (replyOf(start, false).says === "sign-in") return "the site sent its sign-in page, so Errand has been signed out.";
  return NEVER_HTML.test(name) ? "the site sent a web page in its place." : undefined;
}

/** One context's downloads, from their first byte until they are in a workspace. */
export class Downloads {
  readonly #unsaved = new Map<string, Download>();
  #workspace?: Workspace;
  #making = 0;
  readonly began = new ChangeSignal();
  /** How many downloads have begun. */
  begun = 0;

  constructor(private readonly options: DownloadsOptions) {}

  get running(): string[] {
    return [...this.#unsaved.values()].filter(({ state }) => state === "running").map(({ name }) => name);
  }

  /** Where finished downloads go. With none, they wait for the next. */
  deliverTo(workspace: Workspace | undefined): void {
    this.#workspace = workspace;
    for (const download of this.#unsaved.values()) void this.#save(download);
  }

  /** Settles once the downloads that have begun are saved or have failed. */
  async finished(): Promise<void> {
    if (this.#workspace) await Promise.all(this.#unsaved.values().map(({ done }) => done.promise));
  }

  begin({ guid, url, suggestedFilename, frameId }: Protocol.Browser.DownloadWillBeginEvent): void {
    this.begun++;
    this.began.notify();
    const { stalledMs } = this.options;
    const stall = setTimeout(() => this.#fail(download, `nothing arrived for ${stalledMs / 1000} s.`), stalledMs);
    const name = suggestedFilename || "download";
    const download: Download = { guid, name, url, bytes: 0, state: "running", stall, done: Promise.withResolvers() };
    this.#unsaved.set(guid, download);
    if (this.#unsaved.size > MAX_UNSAVED) this.#fail(download, `${MAX_UNSAVED} others are under way.`);
    // A file that Errand makes itself has no frame.
    else if (this.options.refusal && frameId) this.#fail(download, this.options.refusal);
  }

  progress({ guid, state, receivedBytes, totalBytes }: Protocol.Browser.DownloadProgressEvent): void {
    const download = this.#unsaved.get(guid);
    if (download?.state !== "running") return;
    if (receivedBytes > download.bytes) download.stall.refresh();
    download.bytes = Math.max(download.bytes, receivedBytes);
    const failure = this.#pastLimit(Math.max(receivedBytes, totalBytes));
    if (failure) this.#fail(download, failure);
    else if (state === "canceled") {
      const guess =
        download.bytes > 0 ? "it broke off, or the disk is full." : "the server refused it, or sent nothing.";
      this.#fail(download, this.options.whyFailed(download.url)?.message ?? guess);
    } else if (state === "completed") {
      clearTimeout(download.stall);
      download.state = "complete";
      void this.#save(download);
    }
  }

  /** A file that Errand makes for a page, which then goes the way of a download. */
  make(name: string, url: string, content: () => Promise<Blob>): void {
    if (this.#making >= MAX_MAKING)
      return void this.options.notice({ type: "download-failed", name, reason: "the page prints too often." });
    const guid = crypto.randomUUID();
    this.#making++;
    this.begin({ guid, url, suggestedFilename: name, frameId: "" });
    const write = async (): Promise<void> => {
      const blob = await content();
      if (!this.#unsaved.has(guid)) return;
      const bytes = await Bun.write(join(this.options.dir, guid), blob);
      this.progress({ guid, state: "completed", receivedBytes: bytes, totalBytes: bytes });
    };
    void write()
      .catch((error) => {
        this.options.onError(error);
        const download = this.#unsaved.get(guid);
        if (download) this.#fail(download, "the page could not be printed.");
      })
      .finally(() => this.#making--);
  }

  cancel(guid: string): void {
    const { connection, browserContextId, dir, onError } = this.options;
    void connection
      .send("Browser.cancelDownload", { guid, browserContextId })
      .finally(() => rm(join(dir, guid), { force: true }))
      .catch(onError);
  }

  /** Gives up on every download that is not already being saved. */
  abandon(why: string): void {
    for (const download of this.#unsaved.values()) if (download.state !== "saving") this.#fail(download, why);
  }

  async close(): Promise<void> {
    this.abandon("its page was closed.");
    await Promise.all(this.#unsaved.values().map(({ done }) => done.promise));
    if (this.begun > 0) await rm(this.options.dir, { recursive: true, force: true, maxRetries: 2 });
  }

  #pastLimit(bytes: number): string | undefined {
    const { maxDownloadBytes, maxWorkspaceBytes } = this.options.settings;
    if (bytes > maxDownloadBytes) return `it is over ${maxDownloadBytes} bytes (ERRAND_MAX_DOWNLOAD_BYTES).`;
    const together = this.#unsaved.values().reduce((sum, download) => sum + download.bytes, 0);
    if (together > maxWorkspaceBytes)
      return `downloads came to over ${maxWorkspaceBytes} bytes (ERRAND_MAX_WORKSPACE_BYTES).`;
    return undefined;
  }

  async #save(download: Download): Promise<void> {
    const workspace = this.#workspace;
    if (!workspace || download.state !== "complete") return;
    download.state = "saving";
    try {
      const refusal = await whyNoFile(join(this.options.dir, download.guid), download.name);
      if (refusal) return this.#fail(download, refusal);
      this.options.saved(
        await workspace.adopt(download.name, join(this.options.dir, download.guid)),
        workspace,
        download.url,
      );
      this.#finish(download);
    } catch (error) {
      this.#fail(download, messageOf(error));
    }
  }

  #fail(download: Download, why: string): void {
    this.options.notice({ type: "download-failed", name: download.name, reason: why });
    this.cancel(download.guid);
    this.#finish(download);
  }

  #finish({ guid, stall, done }: Download): void {
    clearTimeout(stall);
    this.#unsaved.delete(guid);
    done.resolve();
  }
}
