// Which of a page's unfinished work a wait is for. The page and the tab outside it both decide by this.

export interface UnfinishedWork {
  label: string;
  /** A request's address, as `endlessKey` gives it. */
  key?: string;
  /** What began it. A scroll or a hover counts as the load. */
  source: "load" | "action" | "typing";
  /** It belongs to the action under way. */
  current: boolean;
  /** A long timer, such as a debounce. */
  delayed: boolean;
  /** It is a link in an action's chain, which shows that the chain is getting on. */
  advances: boolean;
  ageMs: number;
  /** It has been waited for in vain, and is only told. */
  overdue: boolean;
}

const SCOPES = {
  current: () => false,
  typing: ({ source }) => source === "typing",
  /** A timer that a click set is left out: the next click may be an Undo. */
  input: ({ source, delayed }) => source === "typing" || (source === "action" && !delayed),
  actions: ({ source }) => source !== "load",
  all: () => true,
} satisfies Record<string, (work: UnfinishedWork) => boolean>;

export type WaitScope = keyof typeof SCOPES;

export function inScope(work: UnfinishedWork, scope: WaitScope): boolean {
  return (work.current && !work.delayed) || SCOPES[scope](work);
}

/** The same for each time that a page opens its long poll. */
export function endlessKey(url: string): string {
  return url.slice(0, 500).replace(/[?#].*/s, (query) => query.replace(/=[^&]*\d[^&]*/g, "="));
}
