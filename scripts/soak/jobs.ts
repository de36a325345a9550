import type { MarkedSite } from "./site.ts";

export interface Job {
  /** The fields of POST /tasks. Only a `task` can also go over A2A. */
  request: { task: string } | { tool: string; args: object };
  /** What the answer must hold. */
  answer: string;
  /** The one file that must come back, and how it starts. */
  fileStart?: string;
  /** The order that it places, which the site counts. */
  order?: string;
}

/** What a context with this mark may be sent, each as often as it should come up. */
export function jobsFor(mark: string, order: string, site: MarkedSite): Job[] {
  const open = `open ${site.url("/", mark)}`;
  const shop = `${site.url("/shop", mark)}&order=${order}`;
  const home = `Home of ${mark}`;
  const steps = (task: string, answer: string, more?: Partial<Job>): Job => ({ request: { task }, answer, ...more });
  const read = steps(`${open} and report the text`, "Stored ");
  const signIn = steps(`${open}, fill Name with ${mark}, click "Sign in", report the title`, `Hello ${mark}`);
  // It leaves the tab at an address that orders again whenever it is loaded.
  const byLink = steps(`open ${shop}, click "Order now", report the title`, `Ordered ${order}`, { order });
  const asking: Job = { request: { tool: "shop.buy", args: { url: shop } }, answer: `Ordered ${order}`, order };
  return [
    ...[read, read, read, signIn, byLink, byLink, asking, asking],
    steps(`open ${shop}, click Buy, report the title`, `Ordered ${order}`, { order }),
    steps(`open ${site.url("/slow", mark)} and report the title`, home),
    steps(`${open}, click Popup, report the title`, home),
    steps(`${open}, click Statement, report the title`, home, { fileStart: mark }),
    steps(`${open}, take a screenshot, report the title`, home, { fileStart: "\x89PNG" }),
  ];
}
