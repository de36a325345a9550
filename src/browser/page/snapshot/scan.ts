import { clean, eachChild, isClobbered, isRendered, shadowOf } from "../dom.ts";
import { watch } from "../mutations.ts";
import { addCaptions } from "./captions.ts";
import { markCard } from "./cards.ts";
import { editorAt } from "./editors.ts";
import { hasVisibleProxy, inferRole, isOnlyContainer, listensForItems } from "./inferred-roles.ts";
import { modalRoots } from "./modal.ts";
import { ariaName, iconName } from "./names.ts";
import { declaredRole, isEditor } from "./roles.ts";
import { ScanBuilder } from "./scan-builder.ts";
import { stateOf } from "./states.ts";
import { BREAK, headingLevel, markStart } from "./structure.ts";
import { ElementStyle } from "./style.ts";
import { collectStyleHints, hoverButtons, isHoverDependent, type StyleHint } from "./style-rules.ts";
import type { Box, ParentState, Scan } from "./types.ts";
import { markVariants } from "./variants.ts";
import { isShown } from "./visibility.ts";

const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "title", "defs", "desc", "symbol"]);
const MAX_DEPTH = 600;
const NATIVE_CONTROLS = "a[href], button, input, select, textarea";
const FIELDS = new Set(["input", "textarea", "select"]);
const FRAMES = new Set(["iframe", "frame", "object", "embed"]);
const EMBEDDED = new Set([...FRAMES, "img", "svg", "progress", "meter", "video", "audio", "canvas"]);

const NO_ATTRIBUTES: ReadonlySet<string> = new Set();

/** One walk over what a frame renders. */
class PageWalker {
  readonly out = new ScanBuilder();
  readonly #hints: Record<StyleHint, Set<Element>> = {
    "shows-on-hover": new Set(),
    "points-on-hover": new Set(),
    "generated-text": new Set(),
    "shown-on-hover": new Set(),
  };
  #editorInput?: Element;
  readonly #trees = new Set<Node>();

  enterTree(root: Document | ShadowRoot): void {
    if (this.#trees.has(root)) return;
    this.#trees.add(root);
    watch(root);
    this.out.collectLabels(root);
    collectStyleHints(root, this.#hints);
  }

  visit(element: Element, parent: ParentState): void {
    if (parent.depth > MAX_DEPTH) {
      this.#flatten(element, parent);
      return;
    }
    const tag = element.localName;
    if ((tag === "form" || typeof tag !== "string") && isClobbered(element)) {
      this.out.scan.items.push(BREAK);
      eachChild(element, (node) =>
        node instanceof Element
          ? this.visit(node, parent)
          : node instanceof Text && isRendered(element) && this.out.words(node.data, node, document.body),
      );
      return;
    }
    if (SKIPPED.has(tag)) return;
    const { out } = this;
    const { items, texts, controls } = out.scan;
    const attributes = element.hasAttributes() ? new Set(element.getAttributeNames()) : NO_ATTRIBUTES;
    const style = new ElementStyle(element);
    const box: Box = {
      element,
      parent: parent.box,
      from: texts.length,
      to: texts.length,
      heading: undefined,
      isRow: undefined,
    };
    const aria = attributes.has("role") ? element.getAttribute("role") : null;
    const inert = parent.inert || attributes.has("inert");
    // An editor's input is listed where the editor begins.
    if (this.#editorInput && (element === this.#editorInput || element.matches(".ime-text-area"))) return;
    const declared = inert ? undefined : declaredRole(element, tag, aria, attributes);
    if (FIELDS.has(tag)) {
      const seen = !style.hidden && style.visible;
      if (declared && (seen || hasVisibleProxy(element, out.labelsOf(element), style.hidden === "invisible")))
        out.field(declared, box);
      return;
    }
    const onHover = this.#hints["shown-on-hover"].has(element);
    if (onHover && (style.hidden || !style.visible) && !inert) {
      for (const button of hoverButtons(element)) out.hoverButton({ ...box, element: button });
      return;
    }
    if (style.hidden) {
      if (style.hidden === "invisible" && !inert) this.#hiddenInputs(box);
      return;
    }

    const byStyle = parent.owned ? undefined : this.#roleByRule(element);
    const delegated = !declared && !parent.owned && listensForItems(element, tag, style, parent);
    const inferred =
      declared || delegated ? undefined : (inferRole(element, tag, style, parent, attributes) ?? byStyle);
    const role =
      inert || !style.visible ? undefined : (declared ?? inferred ?? (style.scrolls ? "scrollable" : undefined));
    const struck = style.struck && !parent.owned && !role && parent.cursor !== "pointer";
    const end = markStart(items, box, tag, aria, style);
    if (struck || (tag === "sup" && !element.firstElementChild))
      items.push({ kind: "text", text: struck ? "~~" : "^", node: element });
    const start = items.length;
    const before = controls.length;
    const editor = attributes.has("class") && !inert ? editorAt(element) : undefined;
    if (editor) {
      this.#editorInput = editor.input;
      out.field("textbox", { ...box, element: editor.input });
      items.push(BREAK);
      this.#content(element, tag, style, {
        ...parent,
        box,
        cursor: style.cursor,
        owned: true,
        depth: parent.depth + 1,
      });
      box.to = texts.length;
      this.#editorInput = undefined;
    } else if (role && declared && isEditor(element)) out.field(role, box);
    else {
      const labels = (tag === "label" && (element as HTMLLabelElement).control) || undefined;
      const owned = parent.owned || labels !== undefined || (declared !== undefined && declared !== "listbox");
      this.#content(element, tag, style, {
        box,
        cursor: style.cursor,
        owned,
        inert,
        delegated,
        depth: parent.depth + 1,
      });
      box.to = texts.length;
      if (labels) for (const item of items.slice(start)) if (item.kind === "text") item.labels = labels;
      const mayBeContainer = role === "clickable" || role === "hoverable";
      if (role && !(mayBeContainer && isOnlyContainer(box, controls.slice(before), style, controls[before - 1])))
        out.control(role, box, start);
      if (end === BREAK || controls.at(-1)?.box === box)
        markCard(out.scan, box, start, controls.length - before, style);
    }
    if (onHover && isHoverDependent(element)) for (const control of controls.slice(before)) control.onHover = true;
    if (headingLevel(element, tag, aria)) {
      const heading = texts.slice(box.from, box.to).join(" ");
      for (let at = box.parent; at && at.heading === undefined; at = at.parent) at.heading = heading;
    }
    if (struck) items.push({ kind: "text", text: "~~", node: element });
    if (end) items.push(end);
  }

  #content(element: Element, tag: string, style: ElementStyle, parent: ParentState): void {
    if (EMBEDDED.has(tag)) {
      if (style.visible) this.#embedded(element, tag, parent);
      if (tag !== "svg" && tag !== "object") return;
    }
    const shadow = shadowOf(element) ?? null;
    const hasWords = this.#hints["generated-text"].has(element) && style.readable;
    if (hasWords) this.#generated(element, "::before");
    if (shadow) this.enterTree(shadow);
    eachChild(
      element,
      (node) => {
        const isText = node.nodeType === Node.TEXT_NODE;
        if (!isText && (node instanceof Element || node.nodeType === Node.ELEMENT_NODE))
          this.visit(node as Element, parent);
        else if (isText) this.#text(node as Text, element, style);
      },
      shadow,
    );
    if (hasWords) this.#generated(element, "::after");
  }

  /** Gives the words and native controls of a tree that is too deep to walk by recursion. */
  #flatten(root: Element, parent: ParentState): void {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node: Node | null = root; node; node = walker.nextNode()) {
      const textParent = node.parentElement as Element;
      if (textParent.closest(NATIVE_CONTROLS)) continue;
      if (node instanceof Element && node.matches(NATIVE_CONTROLS))
        this.visit(node, { ...parent, depth: MAX_DEPTH - 50 });
      else if (node instanceof Text && isShown(textParent)) this.out.words(` ${node.data} `, node, textParent);
    }
  }

  #text(node: Text, textParent: Element, style: ElementStyle): void {
    const { data } = node;
    if (/\S/.test(data) && !style.readable) return;
    const indented = /^[ \t]/.test(data) || data.includes("\n");
    // Editors indent with no-break spaces.
    if ((indented && style.keepsLines) || /^\u00a0{2}[^\n]*$/.test(data)) this.out.lines(data, node, textParent);
    else this.out.words(data, node, textParent);
  }

  #roleByRule(element: Element): string | undefined {
    if (this.#hints["points-on-hover"].has(element) && element.localName !== "label") return "clickable";
    return this.#hints["shows-on-hover"].has(element) ? "hoverable" : undefined;
  }

  #generated(element: Element, pseudo: string): void {
    const { content, display, opacity, visibility } = getComputedStyle(element, pseudo);
    const words = /^"(.*[\p{L}\p{N}].*)"$/u.exec(content)?.[1];
    // A single letter is an icon font's glyph.
    const shown = words && !/^\p{L}$/u.test(words) && display !== "none" && opacity !== "0" && visibility === "visible";
    if (shown) this.out.words(words, element, element);
  }

  /** Content that is not text. */
  #embedded(element: Element, tag: string, parent: ParentState): void {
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
    } else if (name) say(parent.owned || parent.cursor === "pointer" ? name : `(image: ${name})`);
    if (!(element instanceof HTMLImageElement) || !element.useMap) return;
    const areas = `map[name="${CSS.escape(element.useMap.slice(1))}"] area`;
    for (const area of (element.getRootNode() as Document).querySelectorAll<HTMLAreaElement>(areas)) {
      const at = out.scan.texts.length;
      out.add(
        { element: area, parent: parent.box, from: at, to: at },
        "link",
        ariaName(area) || clean(area.alt) || iconName(area),
      );
    }
  }

  /** A wrapper may hide a checkbox from the eye while its label shows. */
  #hiddenInputs(box: Box): void {
    for (const field of box.element.querySelectorAll(":scope > input")) {
      const role = declaredRole(field, "input", field.getAttribute("role"), new Set());
      if (role && hasVisibleProxy(field, this.out.labelsOf(field), role === "combobox"))
        this.out.field(role, { ...box, element: field });
    }
  }
}

export function scanPage(): Scan {
  const walker = new PageWalker();
  const { scan } = walker.out;
  walker.enterTree(document);
  const modal = modalRoots();
  scan.modal = modal !== undefined;
  const top: ParentState = { box: undefined, cursor: "auto", owned: false, inert: false, delegated: false, depth: 0 };
  for (const root of modal ?? document.children) {
    walker.enterTree(root.getRootNode() as Document | ShadowRoot);
    walker.visit(root, top);
  }
  addCaptions(scan);
  for (const control of scan.controls) control.state = stateOf(control);
  markVariants(scan);
  return scan;
}
