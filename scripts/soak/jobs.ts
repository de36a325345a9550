import type { MarkedSite } from "./site.ts";

export interface Job {
  /** The fields of POST /tasks. Only a `task` with no others is also sent over A2A. */
  request: { task?: string } & Record<string, unknown>;
  /** It has a question or an approval for its caller. */
  asks?: true;
  /** What the answer must hold. */
  answer: string;
  /** The one file that must come back, and how it starts. */
  fileStart?: string;
  /** The orders that it places, which the site counts. */
  orders?: string[];
}

/** What a context with this mark may be sent, each as often as it should come up. */
export function jobsFor(mark: string, order: string, site: MarkedSite): Job[] {
  const open = `open ${site.url("/", mark)}`;
  const shop = `${site.url("/shop", mark)}&order=${order}`;
  const home = `Home of ${mark}`;
  const steps = (task: string, answer: string, more?: Partial<Job>): Job => ({ request: { task }, answer, ...more });
  const read = steps(`${open} and report the text`, "Stored ");
  const signIn = steps(`${open}, fill Name with ${mark}, click "Sign in", report the title`, `Hello ${mark}`);
  const ordered = { answer: `Ordered ${order}`, orders: [order] };
  // It leaves the tab at an address that orders again whenever it is loaded.
  const byLink = steps(`open ${shop}, click "Order now", report the title`, ordered.answer, ordered);
  const asking: Job = { request: { tool: "shop.buy", args: { url: shop } }, asks: true, ...ordered };
  const buy = `open ${site.url("/shop", "{{mark}}")}&order={{order}}, click Buy, report the title`;
  const orders = ["a", "b", "c"].map((row) => `${order}${row}`);
  const rows = { task: buy, args: { mark }, each: orders.map((order) => ({ order })), concurrency: 2 };
  return [
    ...[read, read, read, signIn, byLink, byLink, asking, asking],
    steps(`open ${shop}, click Buy, report the title`, ordered.answer, ordered),
    { request: { task: buy, args: { mark, order }, flow: "shop.order" }, ...ordered },
    { request: { task: buy, args: { mark, order }, writes: "ask" }, asks: true, ...ordered },
    { request: rows, answer: "3 rows succeeded", orders },
    { request: { ...rows, flow: "shop.order", writes: "ask" }, asks: true, answer: "3 rows succeeded", orders },
    steps(`open ${site.url("/slow", mark)} and report the title`, home),
    steps(`${open}, click Popup, report the title`, home),
    steps(`${open}, click Statement, report the title`, home, { fileStart: mark }),
    steps(`${open}, take a screenshot, report the title`, home, { fileStart: "\x89PNG" }),
  ];
}
