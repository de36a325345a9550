import type { CDPSession } from "puppeteer-core";
import type { TabOwner } from "./owner.ts";

/** One page, over its raw CDP session. */
export declare class Tab {
  /** Sends its set-up commands, then lets a target that waits for the debugger run. */
  static attach(cdp: CDPSession, targetId: string, owner: TabOwner): Promise<Tab>;
  readonly cdp: CDPSession;
  readonly targetId: string;
  readonly url: string;
  /** As of the last view. */
  readonly title: string;
  /** Grows with each navigation and dialog. */
  readonly version: number;
  /** The main document's response. */
  readonly response: { status: number; mimeType: string } | undefined;
  /** Why the tab is of no further use. Its owner replaces it. */
  readonly broken: "crashed" | "hung" | "closed" | undefined;
  /** The dialog that blocks the page. */
  readonly dialog: { type: string; message: string } | undefined;
  /** Navigates and settles. Throws if no document arrives. */
  open(url: string, signal: AbortSignal): Promise<void>;
  /** The visible page as one HTML document: shadow roots and frames in place, links absolute. */
  html(): Promise<string>;
  /** Runs a self-contained function in the main frame's isolated world. Arguments and result are JSON. */
  evaluate<Args extends unknown[], Result>(run: (...args: Args) => Result, ...args: Args): Promise<Awaited<Result>>;
  /** Sends a key or chord, without settling. */
  press(key: string, signal?: AbortSignal): Promise<void>;
  /** Paints over the secrets on show in every frame while `capture` runs. */
  concealing<T>(mask: (text: string) => string, capture: () => Promise<T>): Promise<T>;
}
