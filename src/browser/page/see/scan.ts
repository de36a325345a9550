import { watch } from "../changes.ts";
import { clean, eachChild, elementAt, shadowOf } from "../dom.ts";
import { guessRole, hasStandIn, isOnlyContainer, listensForItems } from "./guess.ts";
import { hoverTriggers } from "./hover-rules.ts";
import { Kind, type Look } from "./look.ts";
import type { Around, Box, Scan } from "./model.ts";
import { ariaName, iconName } from "./names.ts";
import { Recorder } from "./recorder.ts";
import { declaredRole, isEditor } from "./roles.ts";
import { headingLevel, markStart } from "./structure.ts";

const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "title", "defs", "desc", "symbol"]);
const FIELDS = new Set(["input", "textarea", "select"]);
const FRAMES = new Set(["iframe", "frame", "object", "embed"]);
const EMBEDDED = new Set([...FRAMES, "img", "svg", "progress", "meter", "video", "audio", "canvas"]);

/** One walk over what a frame renders. */
class Walk {
  readonly out = new Recorder();
  readonly #hoverable = new Set<Element>();
  #visited = 0;

  enterTree(root: Document | ShadowRoot): void {
    watch(root);
    this.out.gatherLabels(root);
    for (const element of hoverTriggers(root)) this.#hoverable.add(element);
  }

  visit(element: Element, around: Around): void {
    const tag = element.localName;
    if (SKIPPED.has(tag)) return;
    const { out } = this;
    const { items, texts, controls } = out.scan;
    const kind = around.kind.of(element, tag);
    const marks = kind.attributes;
    const look = kind.lookOf(element, ++this.#visited);
    const box: Box = { element, parent: around.box, from: texts.length, to: texts.length, heading: undefined };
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

    const hoverable = !around.owned && this.#hoverable.has(element) ? "hoverable" : undefined;
    const delegated = !declared && !around.owned && listensForItems(element, tag, look, around);
    const guessed = declared || delegated ? undefined : (guessRole(element, tag, look, around, marks) ?? hoverable);
    const role =
      inert || !look.visible ? undefined : (declared ?? guessed ?? (look.scrolls ? "scrollable" : undefined));
    const end = markStart(items, element, tag, aria, look.display);
    const start = items.length;
    if (role && declared && isEditor(element)) out.field(role, box);
    else {
      const labels = (tag === "label" && (element as HTMLLabelElement).control) || undefined;
      const owned = around.owned || labels !== undefined || (declared !== undefined && declared !== "listbox");
      const before = controls.length;
      this.#content(element, tag, look, { box, kind, cursor: look.cursor, owned, inert, delegated });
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
    if (end) items.push(end);
  }

  #content(element: Element, tag: string, look: Look, around: Around): void {
    if (EMBEDDED.has(tag)) {
      if (look.visible) this.#embedded(element, tag, around);
      if (tag !== "svg" && tag !== "object") return;
    }
    const shadow = shadowOf(element) ?? null;
    if (look.readable && around.kind.attributes.size > 0 && !shadow && !element.firstChild) this.#generated(element);
    if (shadow) this.enterTree(shadow);
    eachChild(
      element,
      (node) => {
        const type = node.nodeType;
        if (type === Node.ELEMENT_NODE) this.visit(node as Element, around);
        else if (type === Node.TEXT_NODE && look.readable) {
          const { data } = node as Text;
          if (look.keepsLines && data.includes("\n")) this.out.lines(data, node, element);
          else this.out.words(data, node, element);
        }
      },
      shadow,
    );
  }

  /** An empty element may have its words from a style sheet. */
  #generated(element: Element): void {
    for (const pseudo of ["::before", "::after"]) {
      const words = /^"(.*\p{L}{2}.*)"$/u.exec(getComputedStyle(element, pseudo).content)?.[1];
      if (words) this.out.words(words, element, element);
    }
  }

  /** Content that is not text. */
  #embedded(element: Element, tag: string, around: Around): void {
    const { out } = this;
    const name = ariaName(element) || clean(element.getAttribute("alt") ?? element.getAttribute("title"));
    const say = (text: string): void => out.words(` ${text} `, element, element);
    if (FRAMES.has(tag)) {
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
    });
  return { ...walk.out.scan, modal: modal !== undefined };
}
