// Watches for the text that appears after an action, even if it shows only for a moment.
import { FEW_LINES } from "../ledger/rules.ts";
import { hasSpinner } from "./animations.ts";
import { clean, eachChild, isRendered, parentOf, shadowOf } from "./dom.ts";
import { CONTROLS, FIELDS, lineOf, messageOf, type PageMessage } from "./message-style.ts";

/** Limits that keep a huge page as cheap as a small one. */
const WALKED_ELEMENTS = 3000;
const LONG_LIST = 60;
const STYLED_LINES = 200;
const KEPT_MESSAGES = 30;
const NEW_TEXT_CHARS = 3000;
const SAMPLE_MS = 60;
const WATCH_MS = 70_000;
const BUSY_TEXT = /^(\p{L}+ing\b.{0,30}|please wait.{0,20})(…|\.\.\.)$/iu;
const BUSY = "[aria-busy=true], [role=progressbar], progress";

export interface NewContent {
  messages: PageMessage[];
  /** Red and amber messages that earlier actions brought, and that still show. */
  standing: PageMessage[];
  lines: number;
  /** A new field counts as two. */
  controls: number;
  /** The start of the new text, including the names of new controls. */
  text: string;
  /** It shows a spinner or a word such as "Saving…". */
  busy: boolean;
}

interface Shown {
  message: PageMessage;
  node: Text;
  data: string;
}

const shownBefore = new Map<Text, string>();
let knownTexts = new Set<number>();
/** Roots that may come into view: hidden ones, and those that have been added. */
const unseen = new Set<Node>();
const lines = new Set<Element>();
let shown: Shown[] = [];
let earlier: Shown[] = [];
let busySigns: (() => boolean)[] = [];
let found = { lines: 0, controls: 0, text: "" };
let changed = false;
let timer: Timer | undefined;
let endsAt = 0;
let wasEmptied: (field: Element) => boolean = () => false;

const observer = new MutationObserver((records) => {
  note(records);
  timer ??= setTimeout(sampleMessages, SAMPLE_MS);
});

function note(records: MutationRecord[]): void {
  changed ||= records.length > 0;
  for (const { type, target, addedNodes } of records) {
    if (unseen.size > 2 * WALKED_ELEMENTS) break;
    if (type === "characterData") unseen.add(target);
    else for (const node of addedNodes) unseen.add(node);
  }
}

function observe(root: Node): void {
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
}

function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length && at < 200; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}

function isShown(element: Element | undefined): boolean {
  if (!element) return false;
  return isRendered(element) || (getComputedStyle(element).display === "contents" && isShown(parentOf(element)));
}

/** Visits the visible nodes under the roots, outermost first. Hidden elements are added to `unseen`. */
function walk(roots: Node[], visit: (node: Text | Element) => void): void {
  const queue = [...roots];
  let budget = WALKED_ELEMENTS;
  for (const node of queue) {
    if (node instanceof Text && /\S/.test(node.data)) visit(node);
    if (!(node instanceof Element) || budget-- <= 0 || node.matches("script, style, template, svg, head")) continue;
    if (!isShown(node)) {
      unseen.add(node);
      continue;
    }
    visit(node);
    const shadow = shadowOf(node);
    if (shadow) observe(shadow);
    if (node.childElementCount <= LONG_LIST) eachChild(node, (child) => queue.push(child));
    else {
      const { children } = node;
      for (let at = 0; at < LONG_LIST / 2; at++)
        queue.push(children[at] as Node, children[children.length - 1 - at] as Node);
    }
  }
}

/** Restarts the watch. Returns hashes of the visible text, so that the next document can tell which of its text is new. */
export function watchMessages(emptied: typeof wasEmptied, known?: number[]): number[] {
  stopWatchingMessages();
  earlier = [...earlier, ...shown]
    .filter((it) => /red|amber/.test(it.message.tone ?? "") && stillShows(it))
    .slice(-KEPT_MESSAGES);
  shown = [];
  busySigns = [];
  found = { lines: 0, controls: 0, text: "" };
  wasEmptied = emptied;
  endsAt = performance.now() + WATCH_MS;
  knownTexts = new Set(known);
  observe(document);
  changed = known !== undefined;
  if (known) unseen.add(document.documentElement);
  else {
    walk([document.documentElement], (node) => {
      if (!(node instanceof Text)) return;
      shownBefore.set(node, node.data);
      knownTexts.add(hashOf(node.data.trim()));
    });
  }
  return [...knownTexts];
}

export function stopWatchingMessages(): void {
  observer.disconnect();
  for (const collection of [shownBefore, unseen, lines]) collection.clear();
}

function addText(text: string | null): void {
  if (text && found.text.length < NEW_TEXT_CHARS) found.text += `${text.slice(0, 200)}\n`;
}

function noteElement(element: Element): void {
  if (element.matches(FIELDS)) found.controls += 2;
  else if (element.matches(CONTROLS)) {
    // A message may have a link in it, and a button that closes it.
    if (element.localName !== "a" && /\p{L}{2}/u.test(element.textContent ?? "")) found.controls++;
    addText(element.getAttribute("aria-label") ?? element.getAttribute("title"));
  } else if (element.matches(BUSY)) busySigns.push(() => element.matches(BUSY) && isRendered(element));
}

function noteText(node: Text): void {
  const { data } = node;
  const holder = parentOf(node);
  if (!holder || shownBefore.get(node) === data) return;
  shownBefore.set(node, data);
  const again = knownTexts.has(hashOf(data.trim()));
  if (!again) addText(data.trim());
  if (BUSY_TEXT.test(clean(data))) busySigns.push(() => stillShows({ node, data }));
  const line = lines.size < STYLED_LINES || holder.closest("[role=alert]") ? lineOf(holder) : undefined;
  const message = line && messageOf(holder, line, wasEmptied);
  if (!line || !message) return;
  if (!again) found.lines++;
  lines.add(line);
  const same = shown.find((it) => it.message.text === message.text);
  if (same) same.message.tone ??= message.tone;
  else if (message.tone || message.prominent || !again) shown.push({ message: { ...message, again }, node, data });
}

export function sampleMessages(): void {
  clearTimeout(timer);
  timer = undefined;
  note(observer.takeRecords());
  if (performance.now() > endsAt) stopWatchingMessages();
  // What fades in comes into view with no change to the DOM.
  if (!changed) return;
  const roots = [...unseen].filter((node) => node.isConnected);
  unseen.clear();
  const visited = new Set<Node>();
  const isVisible = (node: Node): boolean => node instanceof Element || isShown(parentOf(node)) || !unseen.add(node);
  walk(roots.filter(isVisible), (node) => {
    if (visited.has(node)) return;
    visited.add(node);
    if (node instanceof Text) noteText(node);
    else noteElement(node);
  });
}

function stillShows({ node, data }: Pick<Shown, "node" | "data">): boolean {
  return node.isConnected && node.data === data && isShown(parentOf(node));
}

export function standingMessages(): PageMessage[] {
  return earlier.filter(stillShows).map(({ message }) => message);
}

export function newContent(): NewContent {
  sampleMessages();
  const noticed = shown.filter(({ message }) => message.tone || message.prominent || found.lines <= FEW_LINES);
  const kept = noticed.length > KEPT_MESSAGES ? noticed.filter(({ message }) => !message.inRow) : noticed;
  return {
    ...found,
    messages: kept.slice(0, KEPT_MESSAGES).map((it) => ({ ...it.message, gone: !stillShows(it) })),
    standing: standingMessages(),
    busy: busySigns.some((shows) => shows()) || (changed && hasSpinner()),
  };
}
