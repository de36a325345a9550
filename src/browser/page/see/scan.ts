import { watch } from "../changes.ts";
import { clean, eachChild, elementAt, isMasked, isRendered, shadowOf } from "../dom.ts";
import { guessRole, hasStandIn, isOnlyContainer, listensForItems } from "./guess.ts";
import { Kind, type Look } from "./look.ts";
import type { Around, Box, Scan } from "./model.ts";
import { ariaName, iconName } from "./names.ts";
import { Recorder } from "./recorder.ts";
import { declaredRole, isEditor } from "./roles.ts";
import { BREAK, headingLevel, markStart } from "./structure.ts";
import { gatherSigns, type Sign } from "./style-rules.ts";
import { isShown } from "./visibility.ts";

const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "title", "defs", "desc", "symbol"]);
const MAX_DEPTH = 600;
const NATIVE_CONTROLS = "a[href], button, input, select, textarea";
const FIELDS = new Set(["input", "textarea", "select"]);
const FRAMES = new Set(["iframe", "frame", "object", "embed"]);
const EMBEDDED = new Set([...FRAMES, "img", "svg", "progress", "meter", "video", "audio", "canvas"]);

/** Up to this many elements, every style of every element is read afresh for each view. */
const SMALL_PAGE = 1000;

export function isLarge(): boolean {
  return document.getElementsByTagName("*").item(SMALL_PAGE) !== null;
}

/** One walk over what a frame renders. */
class Walk {
  readonly out = new Recorder();
  readonly #signs: Record<Sign, Set<Element>> = {
    "shows-on-hover": new Set(),
    "points-on-hover": new Set(),
    "has-words": new Set(),
  };
  readonly #large = isLarge();

  enterTree(root: Document | ShadowRoot): void {
    watch(root);
    this.out.gatherLabels(root);
    gatherSigns(root, this.#signs);
  }

  visit(element: Element, around: Around): void {
    if (around.depth > MAX_DEPTH) {
      this.#flatten(element, around);
      return;
    }
    const tag = element.localName;
    if ((tag === "form" || typeof tag !== "string") && isMasked(element)) {
      this.out.scan.items.push(BREAK);
      eachChild(element, (node) =>
        node instanceof Element
          ? this.visit(node, around)
          : node instanceof Text && isRendered(element) && this.out.words(node.data, node, document.body),
      );
      return;
    }
    if (SKIPPED.has(tag)) return;
    const { out } = this;
    const { items, texts, controls } = out.scan;
    const kind = around.kind.of(element, tag);
    const marks = kind.attributes;
    const look = kind.lookOf(element, this.#large);
    const box: Box = {
      element,
      parent: around.box,
      from: texts.length,
      to: texts.length,
      heading: undefined,
      isRow: undefined,
    };
    const aria = marks.has("role") ? element.getAttribute("role") : null;
    const inert = around.inert || marks.has("inert");
    const declared = inert ? undefined : declaredRole(element, tag, aria, marks);
    if (FIELDS.has(tag)) {
      const seen = !look.concealment && look.visible;
      if (declared && (seen || hasStandIn(element, out.labelsOf(element), look.concealment === "unseen")))
        out.field(declared, box);
      return;
    }
    if (look.concealment) {
      if (look.concealment === "unseen" && !inert) this.#styledAway(box);
      return;
    }

    const byStyle = around.owned ? undefined : this.#roleByRule(element);
    const delegated = !declared && !around.owned && listensForItems(element, tag, look, around);
    const guessed = declared || delegated ? undefined : (guessRole(element, tag, look, around, marks) ?? byStyle);
    const role =
      inert || !look.visible ? undefined : (declared ?? guessed ?? (look.scrolls ? "scrollable" : undefined));
    const struck = look.struck && !around.owned && !role && around.cursor !== "pointer";
    const end = markStart(items, element, tag, aria, look);
    if (struck || (tag === "sup" && !element.firstElementChild))
      items.push({ kind: "words", text: struck ? "~~" : "^", node: element });
    const start = items.length;
    if (role && declared && isEditor(element)) out.field(role, box);
    else {
      const labels = (tag === "label" && (element as HTMLLabelElement).control) || undefined;
      const owned = around.owned || labels !== undefined || (declared !== undefined && declared !== "listbox");
      const before = controls.length;
      this.#content(element, tag, look, {
        box,
        kind,
        cursor: look.cursor,
        owned,
        inert,
        delegated,
        depth: around.depth + 1,
      });
      box.to = texts.length;
      if (labels) for (const item of items.slice(start)) if (item.kind === "words") item.labels = labels;
      const doubtful = role === "clickable" || role === "hoverable";
      if (role && !(doubtful && isOnlyContainer(box, controls.slice(before), look, controls[before - 1])))
        out.control(role, box, start);
    }
    if (headingLevel(element, tag, aria)) {
      const heading = texts.slice(box.from, box.to).join(" ");
      for (let at = box.parent; at && at.heading === undefined; at = at.parent) at.heading = heading;
    }
    if (struck) items.push({ kind: "words", text: "~~", node: element });
    if (end) items.push(end);
  }

  #content(element: Element, tag: string, look: Look, around: Around): void {
    if (EMBEDDED.has(tag)) {
      if (look.visible) this.#embedded(element, tag, around);
      if (tag !== "svg" && tag !== "object") return;
    }
    const shadow = shadowOf(element) ?? null;
    const hasWords = this.#signs["has-words"].has(element) && look.readable;
    if (hasWords) this.#generated(element, "::before");
    if (shadow) this.enterTree(shadow);
    eachChild(
      element,
      (node) => {
        const isText = node.nodeType === Node.TEXT_NODE;
        if (!isText && (node instanceof Element || node.nodeType === Node.ELEMENT_NODE))
          this.visit(node as Element, around);
        else if (isText) this.#text(node as Text, element, look);
      },
      shadow,
    );
    if (hasWords) this.#generated(element, "::after");
  }

  /** Gives the words and native controls of a tree that is too deep to walk by recursion. */
  #flatten(root: Element, around: Around): void {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node: Node | null = root; node; node = walker.nextNode()) {
      const holder = node.parentElement as Element;
      if (holder.closest(NATIVE_CONTROLS)) continue;
      if (node instanceof Element && node.matches(NATIVE_CONTROLS))
        this.visit(node, { ...around, depth: MAX_DEPTH - 50 });
      else if (node instanceof Text && isShown(holder)) this.out.words(` ${node.data} `, node, holder);
    }
  }

  #text(node: Text, holder: Element, look: Look): void {
    const { data } = node;
    if (/\S/.test(data) && !look.readable) return;
    if (data.includes("\n") && look.keepsLines) this.out.lines(data, node, holder);
    else this.out.words(data, node, holder);
  }

  #roleByRule(element: Element): string | undefined {
    if (this.#signs["points-on-hover"].has(element) && element.localName !== "label") return "clickable";
    return this.#signs["shows-on-hover"].has(element) ? "hoverable" : undefined;
  }

  #generated(element: Element, pseudo: string): void {
    const { content, display, opacity, visibility } = getComputedStyle(element, pseudo);
    const words = /^"(.*[\p{L}\p{N}].*)"$/u.exec(content)?.[1];
    // A single letter is an icon font's glyph.
    const shown = words && !/^\p{L}$/u.test(words) && display !== "none" && opacity !== "0" && visibility === "visible";
    if (shown) this.out.words(words, element, element);
  }

  /** Content that is not text. */
  #embedded(element: Element, tag: string, around: Around): void {
    const { out } = this;
    const name = ariaName(element) || clean(element.getAttribute("alt") ?? element.getAttribute("title"));
    const say = (text: string): void => out.words(` ${text} `, element, element);
    const source =
      element instanceof HTMLEmbedElement ? element.src : element instanceof HTMLObjectElement && element.data;
    if (source && /pdf/i.test(`${element.getAttribute("type")} ${source}`) && source.startsWith("http"))
      say(`(embedded PDF: ${source})`);
    else if (FRAMES.has(tag)) {
      if (element.clientWidth > 1 && element.clientHeight > 1) out.scan.items.push({ kind: "frame", element, name });
    } else if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
      say(`(${name || tag}: ${element.value} of ${element.max})`);
    } else if (name) say(around.owned || around.cursor === "pointer" ? name : `(image: ${name})`);
    if (!(element instanceof HTMLImageElement) || !element.useMap) return;
    const areas = `map[name="${CSS.escape(element.useMap.slice(1))}"] area`;
    for (const area of (element.getRootNode() as Document).querySelectorAll<HTMLAreaElement>(areas)) {
      const at = out.scan.texts.length;
      out.add(
        { element: area, parent: around.box, from: at, to: at },
        "link",
        ariaName(area) || clean(area.alt) || iconName(area),
      );
    }
  }

  /** A wrapper may hide a checkbox from the eye while its label shows. */
  #styledAway(box: Box): void {
    for (const field of box.element.querySelectorAll(":scope > input")) {
      const role = declaredRole(field, "input", field.getAttribute("role"), new Set());
      if (role && hasStandIn(field, this.out.labelsOf(field), role === "combobox"))
        this.out.field(role, { ...box, element: field });
    }
  }
}

/** The dialog that makes the rest of the page inert. Its backdrop is hit wherever it is not itself. */
export function topModal(): Element | undefined {
  const hit = elementAt({ x: 1, y: 1 })?.closest("dialog:modal");
  return hit ?? [...document.querySelectorAll("dialog:modal")].at(-1);
}

export function scanPage(): Scan {
  const walk = new Walk();
  walk.enterTree(document);
  const modal = topModal();
  const root = modal ?? document.documentElement;
  const tree = root?.getRootNode();
  if (tree instanceof ShadowRoot) walk.enterTree(tree);
  if (root)
    walk.visit(root, {
      box: undefined,
      kind: new Kind(),
      cursor: "auto",
      owned: false,
      inert: false,
      delegated: false,
      depth: 0,
    });
  return { ...walk.out.scan, modal: modal !== undefined };
}
