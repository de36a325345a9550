import { clean, isClobbered, isRendered, shadowOf, type Visitor, walkTree } from "../dom.ts";
import { watch } from "../mutations.ts";
import { ariaValue } from "./aria.ts";
import { type EditorWidget, editorAt, linesOf } from "./editors.ts";
import { enableSemantics, FLUTTER_NODE } from "./flutter.ts";
import { ariaName, iconName } from "./names.ts";
import { NAMING_PASSES, VARIANT_PASSES, WALK_PASSES } from "./passes.ts";
import { declaredRole, isEditor } from "./roles.ts";
import { ScanBuilder } from "./scan-builder.ts";
import { stateOf } from "./states.ts";
import { BREAK, headingLevel, markStart } from "./structure.ts";
import { ElementStyle } from "./style.ts";
import { hoverButtons, isHoverDependent, type StyleHint } from "./style-rules.ts";
import type { Box, ParentState, Scan } from "./types.ts";
import { isShown, shownWithin } from "./visibility.ts";

const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "title", "defs", "desc", "symbol"]);
const FIELDS = new Set(["input", "textarea", "select"]);
const FRAMES = new Set(["iframe", "frame", "object", "embed"]);
const EMBEDDED = new Set([...FRAMES, "img", "svg", "progress", "meter", "video", "audio", "canvas"]);

const NO_ATTRIBUTES: ReadonlySet<string> = new Set();

/** A field that has been shrunk to its border, and taken out of the tab order. */
function isEmptyBox(field: Element): boolean {
  return field.getAttribute("tabindex") === "-1" && field.clientWidth * field.clientHeight === 0;
}

/** One walk over what a frame renders. */
class PageWalker {
  readonly out = new ScanBuilder();
  readonly #hints: Record<StyleHint, Set<Element>> = {
    "shows-on-hover": new Set(),
    "points-on-hover": new Set(),
    "generated-text": new Set(),
    "shown-on-hover": new Set(),
  };
  readonly #trees = new Set<Node>();

  enterTree(root: Document | ShadowRoot): void {
    if (this.#trees.has(root)) return;
    this.#trees.add(root);
    watch(root);
    this.out.collectLabels(root);
    WALK_PASSES.styleRules(root, this.#hints);
  }

  /** Writes what comes before an element's content. The visitor writes the content, and what comes after it. */
  visit(element: Element, parent: ParentState): Visitor | undefined {
    const tag = element.localName;
    if ((tag === "form" || typeof tag !== "string") && isClobbered(element)) {
      this.out.scan.items.push(BREAK);
      return {
        child: (child) => this.visit(child, parent),
        text: (node) => isRendered(element) && this.out.words(node.data, node, document.body),
      };
    }
    if (tag === `${FLUTTER_NODE}-placeholder`) return void enableSemantics(element as HTMLElement);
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
    const aria = attributes.has("role") || tag.includes("-") ? ariaValue(element, "role") : null;
    const inert = parent.inert || attributes.has("inert");
    const isHandle = !parent.owned && attributes.has("style") && WALK_PASSES.sliderHandles(element);
    const declared = inert
      ? undefined
      : (declaredRole(element, tag, aria, attributes) ?? (isHandle ? "slider" : undefined));
    if (FIELDS.has(tag)) {
      const seen = !style.hidden && style.visible && !isEmptyBox(element);
      if (
        declared &&
        (seen ||
          WALK_PASSES.hiddenFields(
            element,
            out.labelsOf(element),
            style.hidden !== "not-rendered" && style.hidden !== undefined,
          ))
      )
        out.field(declared, box);
      return;
    }
    const onHover = this.#hints["shown-on-hover"].has(element);
    if (onHover && (style.hidden || !style.visible) && !inert) {
      for (const button of hoverButtons(element)) out.hoverButton({ ...box, element: button });
      return;
    }
    if (style.hidden) {
      if (style.hidden !== "not-rendered" && !inert) this.#hiddenInputs(box);
      if (style.hidden !== "out-of-sight") return;
      for (const inner of shownWithin(element)) {
        this.enterTree(inner.getRootNode() as Document | ShadowRoot);
        walkTree(inner, (root) => this.visit(root, { ...parent, inert }));
      }
      return;
    }

    const editor = attributes.has("class") && !inert ? WALK_PASSES.editors(element) : undefined;
    if (editor) return void this.#editor(editor, box);

    const byStyle = parent.owned ? undefined : this.#roleByRule(element);
    const delegated = !declared && !parent.owned && WALK_PASSES.delegatedLists(element, tag, style, parent);
    const inferred =
      declared || delegated
        ? undefined
        : (WALK_PASSES.inferredRoles(element, tag, style, parent, attributes) ?? byStyle);
    const role =
      inert || !style.visible ? undefined : (declared ?? inferred ?? (style.scrolls ? "scrollable" : undefined));
    const struck = style.struck && !parent.owned && !role && parent.cursor !== "pointer";
    const end = markStart(items, box, tag, aria, style);
    if (struck || (tag === "sup" && !element.firstElementChild))
      items.push({ kind: "text", text: struck ? "~~" : "^", node: element });
    const start = items.length;
    const before = controls.length;
    const isField = role !== undefined && declared !== undefined && isEditor(element);
    if (isField) out.field(role, box);
    const labelsField = tag === "label" && (element as HTMLLabelElement).control !== null;
    const owned = parent.owned || labelsField || (declared !== undefined && declared !== "listbox");
    if (!role && tag === FLUTTER_NODE && attributes.has("aria-label")) out.words(ariaName(element), element, element);

    const exit = (): void => {
      box.to = texts.length;
      if (!isField) {
        if (tag === "label" || tag === "legend") out.label(element, start);
        const mayBeContainer = role === "clickable" || role === "hoverable";
        // Monaco listens for drops on the element that it is put into.
        const isEditorHost = role === "dropzone" && [...element.children].some(editorAt);
        if (
          role &&
          !isEditorHost &&
          !(mayBeContainer && WALK_PASSES.wrappers(box, controls.slice(before), style, controls[before - 1]))
        )
          out.control(role, box, start);
        if (end === BREAK || controls.at(-1)?.box === box)
          WALK_PASSES.cards(out.scan, box, start, controls.length - before, style);
      }
      if (onHover && isHoverDependent(element)) for (const control of controls.slice(before)) control.onHover = true;
      if (headingLevel(element, tag, aria)) {
        const heading = texts.slice(box.from, box.to).join(" ");
        for (let at = box.parent; at && at.heading === undefined; at = at.parent) at.heading = heading;
      }
      if (struck) items.push({ kind: "text", text: "~~", node: element });
      const sort = attributes.has("aria-sort") && /^(a|de)scending$/.exec(element.getAttribute("aria-sort") ?? "");
      if (sort) items.push({ kind: "text", text: ` (sorted ${sort[0]})`, node: element });
      if (end) items.push(end);
    };
    return isField
      ? void exit()
      : this.#content(element, tag, style, { box, cursor: style.cursor, owned, inert, delegated }, exit);
  }

  #content(
    element: Element,
    tag: string,
    style: ElementStyle,
    parent: ParentState,
    exit: () => void,
  ): Visitor | undefined {
    if (EMBEDDED.has(tag)) {
      if (style.visible) this.#embedded(element, tag, parent);
      if (tag !== "svg" && tag !== "object") return void exit();
    }
    const shadow = shadowOf(element);
    const hasWords = this.#hints["generated-text"].has(element) && style.readable;
    if (hasWords) this.#generated(element, "::before");
    if (shadow) this.enterTree(shadow);
    return {
      child: (child) => this.visit(child, parent),
      text: (node) => this.#text(node, element, style),
      exit: () => {
        if (hasWords) this.#generated(element, "::after");
        exit();
      },
    };
  }

  /** Its input and its lines, without the gutter, the scrollbars and the helpers that it measures text with. */
  #editor(editor: EditorWidget, box: Box): void {
    const { items, texts } = this.out.scan;
    items.push(BREAK);
    this.out.field("textbox", { ...box, element: editor.input });
    const inside = { box, cursor: "text", owned: true, inert: false, delegated: false };
    for (const line of linesOf(editor)) walkTree(line, (element) => this.visit(element, inside));
    box.to = texts.length;
    items.push(BREAK);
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
      if (isShown(field)) continue;
      const role = declaredRole(field, "input", field.getAttribute("role"), new Set());
      if (role && WALK_PASSES.hiddenFields(field, this.out.labelsOf(field), role === "combobox"))
        this.out.field(role, { ...box, element: field });
    }
  }
}

export function scanPage(): Scan {
  const walker = new PageWalker();
  const { scan } = walker.out;
  walker.enterTree(document);
  const modal = WALK_PASSES.modals();
  scan.modal = modal !== undefined;
  const top: ParentState = { box: undefined, cursor: "auto", owned: false, inert: false, delegated: false };
  for (const root of modal ?? document.children) {
    walker.enterTree(root.getRootNode() as Document | ShadowRoot);
    walkTree(root, (element) => walker.visit(element, top));
  }
  for (const pass of Object.values(NAMING_PASSES)) pass(scan);
  for (const control of scan.controls) control.state = stateOf(control);
  for (const pass of Object.values(VARIANT_PASSES)) pass(scan);
  return scan;
}
