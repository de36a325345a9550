import type { Tab } from "./tab.ts";

/** What a tab needs from the session that owns it. */
export interface TabOwner {
  /** The next ref's number. It only grows, through every tab, parking and crash of one context. */
  readonly refs: { next: number };
  /** The tab that actions go to, which a popup or a closing window changes. */
  currentTab(): Promise<Tab>;
  /** Resolves once new tabs are ready and the downloads that have begun are saved. Settling caps the wait. */
  idle(): Promise<void>;
  /** Why the egress decision refused this address, or could not reach it, if that is what happened. */
  whyUnreachable(url: string): Error | undefined;
}
