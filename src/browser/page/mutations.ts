import { CHANNEL } from "./tracker/channel.ts";
import { nextFrame, within } from "./wait.ts";

const MUTATED_LIMIT = 2000;
/** With fewer, walking a page again costs less than asking whether its styles have changed. */
const LARGE_ELEMENTS = 200;
const MOTION_MS = 120;
/** Events after which a page may look different though its DOM is the same. */
const RESTYLING = ["load", "toggle", "transitionend", "animationend"];
/** These are heard on the window, where they are not taken for the page's own listeners. */
const INPUT = ["pointerover", "pointerup", "keyup", "input", "focusin"];

let count = 0;
let insertions = 0;
let scrolledAt = Number.NEGATIVE_INFINITY;
let changed = Promise.withResolvers<void>();
const restyledAt = new WeakMap<Node, number>();

/** The nodes that have changed since the last scan, up to a limit. */
const mutated = new Set<Node>();

function recordMutations(records: MutationRecord[]): void {
  if (records.length === 0) return;
  const now = performance.now();
  for (const { attributeName, target } of records) if (attributeName === "style") restyledAt.set(target, now);
  for (const { target } of records) if (mutated.size <= MUTATED_LIMIT) mutated.add(target);
  if (records.some(addsElement)) insertions++;
  recordChange();
}

function addsElement({ addedNodes }: MutationRecord): boolean {
  return [...addedNodes].some((node) => !(node instanceof CharacterData));
}

function recordScroll(): void {
  scrolledAt = performance.now();
}

const observer = new MutationObserver(recordMutations);
performance.addEventListener(CHANNEL.shadow, () => {
  insertions++;
  recordChange();
});

export function watch(root: Document | ShadowRoot): void {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  for (const type of RESTYLING) root.addEventListener(type, recordChange, true);
  if (root === document) for (const type of INPUT) window.addEventListener(type, recordChange, true);
  root.addEventListener("scroll", recordScroll, { capture: true, passive: true });
}

export function recordChange(): void {
  count++;
  changed.resolve();
  changed = Promise.withResolvers();
}

export function changeCount(): number {
  recordMutations(observer.takeRecords());
  return count;
}

export function forgetMutations(): void {
  mutated.clear();
}

/** Whether anything in an element has changed since the last scan. */
export function hasMutated(element: Element): boolean {
  recordMutations(observer.takeRecords());
  return (
    mutated.size > MUTATED_LIMIT ||
    mutated.values().some((node) => element.contains(node) || node.getRootNode() !== element.getRootNode())
  );
}

/** `insertions` goes up whenever the document may have gained a shadow root. Also brings styles and layout up to date. */
export function growth(): { insertions: number; large: boolean } {
  document.documentElement?.getBoundingClientRect();
  watch(document);
  recordMutations(observer.takeRecords());
  return { insertions, large: document.getElementsByTagName("*")[LARGE_ELEMENTS] !== undefined };
}

/** Waits for the DOM to change. Styles, media and shadow roots can change with no sign, hence the limit. */
export async function nextChange(limitMs: number): Promise<void> {
  await within(limitMs, changed.promise);
  await nextFrame();
}

/** Whether a script or a scroll may be moving one of these. */
export function mayBeMoving(elements: Element[]): boolean {
  const since = performance.now() - MOTION_MS;
  return scrolledAt > since || elements.some((element) => (restyledAt.get(element) ?? since) > since);
}
