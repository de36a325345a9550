import { watch } from "../changes.ts";
import { clean, eachChild, elementAt, listeners, listensTo, shadowOf, tidy } from "../dom.ts";
import { hoverTriggers } from "./hover-rules.ts";
import type { Box, Control, Item, Scan } from "./model.ts";
import { ariaName, buttonInputName, fieldName, iconName } from "./names.ts";
import { declaredRole, FIELD_ROLES, GUESSED_ROLES, isEditor, isNativeField, TOGGLE_ROLES } from "./roles.ts";
import { stateOf } from "./states.ts";
import { concealmentOf, isShown, scrolls, showsText } from "./visibility.ts";

/** Content up to this long becomes a control's name. Longer content is shown after it. */
const NAME_CHARS = 120;
const SKIPPED = new Set(["script", "style", "noscript", "template", "head", "title", "defs", "desc", "symbol"]);
const PRESS = /^(click|dblclick|mousedown|mouseup|pointerdown|pointerup|contextmenu)$/;
const BREAK: Item = { kind: "break" };

/** What an element takes from those around it. */
interface Around {
  box: Box | undefined;
  cursor: string;
  /** It is part of a control, or of a control's label. */
  owned: boolean;
  inert: boolean;
}

class Scanner {
  readonly scan: Scan = { items: [], controls: [], texts: [], holders: [], modal: false, path: location.pathname };
  readonly #hoverable = new Set<Element>();
  /** Gathered in one pass, since `labels` searches the whole document for each field. */
  readonly #labels = new Map<Element, Element[]>();

  enterTree(root: Document | ShadowRoot): void {
    watch(root);
    for (const element of hoverTriggers(root)) this.#hoverable.add(element);
    for (const label of root.querySelectorAll("label")) {
      const { control } = label;
      if (control) this.#labels.set(control, [...(this.#labels.get(control) ?? []), label]);
    }
  }

  visit(element: Element, around: Around): void {
    const tag = element.localName;
    if (SKIPPED.has(tag)) return;
    const style = getComputedStyle(element);
    const { display } = style;
    const concealment = concealmentOf(element, style, display);
    const { items, texts } = this.scan;
    const box: Box = { element, parent: around.box, from: texts.length, to: texts.length };
    const marked = element.hasAttributes();
    const aria = marked ? element.getAttribute("role") : null;
    const inert = around.inert || (marked && element.hasAttribute("inert"));
    const declared = inert ? undefined : declaredRole(element, tag, aria);
    if (isNativeField(element)) {
      const seen = !concealment && style.visibility === "visible";
      if (declared && (seen || this.#hasStandIn(element, concealment === "unseen"))) this.#field(declared, box);
      return;
    }
    if (concealment) {
      if (concealment === "unseen" && !inert) this.#styledAway(box);
      return;
    }

    const { cursor } = style;
    let role =
      declared ?? (inert || !around.box ? undefined : this.#guessRole(element, style, display, cursor, around));
    if (role && style.visibility !== "visible") role = undefined;
    const close = this.#open(element, tag, aria, display);
    const start = items.length;
    if (role && isEditor(element)) this.#field(role, box);
    else {
      const owned =
        around.owned || (tag === "label" && this.#labelsShownField(element)) || (!!declared && role !== "listbox");
      const controls = this.scan.controls.length;
      this.#content(element, tag, style, { box, cursor, owned, inert });
      box.to = texts.length;
      if (role) this.#control(role, box, start, this.scan.controls.length - controls);
    }
    if (/^h[1-6]$/.test(tag)) {
      const heading = texts.slice(box.from, box.to).join(" ");
      for (let at = box.parent; at && at.heading === undefined; at = at.parent) at.heading = heading;
    }
    if (aria === "alert" || aria === "heading" || /^h[1-6]$/.test(tag)) items.push(BREAK, { kind: "prefix", text: "" });
    if (close) items.push(close);
  }

  /** Marks where an element starts, and gives the mark for its end. */
  #open(element: Element, tag: string, aria: string | null, display: string): Item | undefined {
    const { items } = this.scan;
    if (tag === "td" || tag === "th" || (aria && /^(cell|gridcell|columnheader|rowheader)$/.test(aria))) {
      items.push({ kind: "cell" });
      return undefined;
    }
    if ((tag === "tr" || aria === "row") && !element.querySelector("table, h1, h2, h3, form:has(label)")) {
      items.push({ kind: "row" });
      return { kind: "row-end" };
    }
    if (tag === "dialog" || aria === "dialog" || aria === "alertdialog") {
      const name = ariaName(element);
      items.push(
        { kind: "dialog" },
        { kind: "words", text: name ? `dialog "${name}":` : "dialog:", node: element },
        BREAK,
      );
      return { kind: "dialog-end" };
    }
    if (tag !== "br" && (display === "inline" || display === "contents")) return undefined;
    if (tag !== "br" && display.startsWith("inline")) {
      const gap: Item = { kind: "words", text: " ", node: element };
      items.push(gap);
      return gap;
    }
    items.push(BREAK);
    const level =
      aria === "heading" ? Number(element.getAttribute("aria-level") ?? 2) : Number(/^h([1-6])$/.exec(tag)?.[1]);
    if (level >= 1) items.push({ kind: "prefix", text: `${"#".repeat(Math.min(level, 6))} ` });
    else if (aria === "alert") items.push({ kind: "prefix", text: "alert: " });
    return BREAK;
  }

  #content(element: Element, tag: string, style: CSSStyleDeclaration, around: Around): void {
    if (/^(iframe|frame|object|embed|img|svg|progress|meter|video|audio|canvas)$/.test(tag)) {
      if (style.visibility !== "visible" || !this.#embedded(element, tag, around)) return;
    }
    const shadow = shadowOf(element);
    if (shadow) this.enterTree(shadow);
    let readable: boolean | undefined;
    eachChild(element, (node) => {
      if (node.nodeType === Node.ELEMENT_NODE) this.visit(node as Element, around);
      else if (node.nodeType === Node.TEXT_NODE) {
        const { data } = node as Text;
        if (!/\S/.test(data) && tag !== "pre" && tag !== "code") this.#words(" ", node, element);
        else {
          readable ??= showsText(element, style);
          if (readable) this.#text(data, node, element, style);
        }
      }
    });
  }

  #text(data: string, node: Node, holder: Element, style: CSSStyleDeclaration): void {
    if (!data.includes("\n") || style.getPropertyValue("white-space-collapse") === "collapse") {
      this.#words(data, node, holder);
      return;
    }
    let offset = 0;
    for (const line of data.split("\n")) {
      if (offset > 0) this.scan.items.push(BREAK);
      this.#words(line, node, holder, offset);
      offset += line.length + 1;
    }
  }

  #words(raw: string, node: Node, holder: Element, offset?: number): void {
    const text = offset === undefined ? tidy(raw) : raw.replace(/(?<=\S).*/s, tidy);
    this.scan.items.push({ kind: "words", text, node, offset });
    const trimmed = text.trim();
    if (!trimmed) return;
    this.scan.texts.push(trimmed);
    this.scan.holders.push(holder);
  }

  /** Content that is not text. Says whether its children are rendered too. */
  #embedded(element: Element, tag: string, around: Around): boolean {
    const name = ariaName(element) || clean(element.getAttribute("alt") ?? element.getAttribute("title"));
    const say = (text: string): void => this.#words(` ${text} `, element, element);
    if (/frame|object|embed/.test(tag)) {
      if (element.clientWidth > 1 && element.clientHeight > 1) this.scan.items.push({ kind: "frame", element, name });
    } else if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) {
      say(`(${name || tag}: ${element.value} of ${element.max})`);
    } else if (name) say(around.owned || around.cursor === "pointer" ? name : `(image: ${name})`);
    if (element instanceof HTMLImageElement && element.useMap) {
      const map = `map[name="${CSS.escape(element.useMap.slice(1))}"] area`;
      for (const area of (element.getRootNode() as Document).querySelectorAll<HTMLAreaElement>(map)) {
        const box = { element: area, parent: around.box, from: this.scan.texts.length, to: this.scan.texts.length };
        this.#add(box, "link", ariaName(area) || clean(area.alt) || iconName(area));
      }
    }
    return tag === "svg" || tag === "object";
  }

  #guessRole(
    element: Element,
    style: CSSStyleDeclaration,
    display: string,
    cursor: string,
    around: Around,
  ): string | undefined {
    if (element === document.body || element === document.documentElement) return undefined;
    if (element.localName === "canvas") return around.owned ? undefined : "canvas";
    if (element.localName === "label" && this.#labelsShownField(element)) return undefined;
    const ownCursor = cursor !== around.cursor && !around.owned;
    if (element.getAttribute("draggable") === "true" && !around.owned) return "draggable";
    if (ownCursor && /^(grab|move|\w+-resize)$/.test(cursor)) return "draggable";
    if (ownCursor && cursor === "pointer") return "clickable";
    if (listeners.has(element)) {
      if (listensTo(element, /^(click|dblclick)$/) || (!around.owned && listensTo(element, PRESS))) return "clickable";
      if (listensTo(element, /^drop$/)) return "dropzone";
      if (!around.owned && listensTo(element, /^(mouse|pointer)(enter|over)$/)) return "hoverable";
    }
    if (around.owned) return undefined;
    if (this.#hoverable.has(element)) return "hoverable";
    if (display === "inline" || display.startsWith("table-")) return undefined;
    return style.overflowY !== "visible" && scrolls(element, style).y ? "scrollable" : undefined;
  }

  #labelsShownField(label: Element): boolean {
    return (label as HTMLLabelElement).control !== null;
  }

  /** Whether a field that cannot be seen is worked through what is drawn for it: a label, or its own wrapper. */
  #hasStandIn(field: Element, rendered: boolean): boolean {
    if (!field.matches("[type=checkbox], [type=radio], [type=file]") && !(rendered && this.#takesClicks(field)))
      return false;
    if (this.#labels.get(field)?.some(isShown)) return true;
    return (
      rendered && field.getAttribute("aria-hidden") !== "true" && !!field.parentElement && isShown(field.parentElement)
    );
  }

  /** A see-through field laid over its own picture. */
  #takesClicks(field: Element): boolean {
    const rect = field.getBoundingClientRect();
    const style = getComputedStyle(field);
    const overlaid = style.position === "absolute" || field.getAttribute("role") === "combobox";
    return overlaid && rect.width > 1 && rect.height > 4 && rect.right > 0 && style.pointerEvents !== "none";
  }

  /** A wrapper that hides a checkbox from the eye, while its label shows. */
  #styledAway(box: Box): void {
    for (const field of box.element.querySelectorAll(":scope > input")) {
      const role = declaredRole(field, "input", field.getAttribute("role"));
      if (role && this.#hasStandIn(field, false)) this.#field(role, { ...box, element: field });
    }
  }

  #field(role: string, box: Box): void {
    const { element } = box;
    const isButton = role === "button" && element instanceof HTMLInputElement;
    const labels = this.#labels.get(element) ?? [];
    this.#add(box, role, isButton ? buttonInputName(element) : fieldName(element, labels, TOGGLE_ROLES.has(role)));
  }

  #add(box: Box, role: string, name: string, at = this.scan.items.length, words = ""): void {
    const { element } = box;
    const control: Control = { kind: "control", element, role, name, state: stateOf(element, role, words), box, words };
    this.scan.items.splice(at, 0, control);
    this.scan.controls.push(control);
  }

  /** Turns what was just walked, from `start`, into a control with a name. */
  #control(role: string, box: Box, start: number, nested: number): void {
    const { element } = box;
    const { items, texts } = this.scan;
    const guessed = GUESSED_ROLES.has(role);
    const heard = guessed && role !== "scrollable" && role !== "draggable" && role !== "dropzone";
    if (heard && isOnlyContainer(box, this.scan, nested)) return;
    const content = items.slice(start);
    const plain = nested === 0 && content.every(({ kind }) => kind !== "frame" && kind !== "cell" && kind !== "row");
    const words = plain ? clean(content.map((item) => (item.kind === "words" ? item.text : " ")).join("")) : "";
    const isField = FIELD_ROLES.has(role);
    const holdsList = role === "listbox" || role === "scrollable";
    const labels = this.#labels.get(element) ?? [];
    let name = isField ? fieldName(element, labels, false) : ariaName(element);
    if (plain && !holdsList && (isField || words.length <= NAME_CHARS)) {
      items.length = start;
      const heading = content.find((item) => item.kind === "prefix");
      if (heading) items.push(BREAK, heading);
      name ||=
        words || (TOGGLE_ROLES.has(role) || labels.length > 0 ? fieldName(element, labels, true) : iconName(element));
      this.#add(box, role, name, items.length, words);
      // A label such as "Close" need not be followed by its "×", but a count or a price is news.
      if (!isField && /[\p{L}\p{N}]{2}|\d/u.test(words) && !name.toLowerCase().includes(words.toLowerCase())) {
        items.push({ kind: "words", text: ` (${words}) `, node: element });
      }
      return;
    }
    const first = box.to > box.from && !holdsList ? (texts[box.from] ?? "") : "";
    name ||= first.length <= NAME_CHARS ? first : "";
    const own = content.findIndex((item) => item.kind === "control" || (item.kind === "words" && item.text.trim()));
    const repeated = content[own];
    if (repeated?.kind === "words" && repeated.text.trim() === name && content[0]?.kind !== "cell")
      items.splice(start + own, 1);
    this.#add(box, role, name, start);
  }
}

/** A listener or cursor on a mere wrapper of controls, or on a whole region that delegates, makes no control. */
function isOnlyContainer({ element, from, to }: Box, { controls }: Scan, nested: number): boolean {
  const inner = controls.slice(controls.length - nested);
  const theirTexts = inner.reduce((sum, { box }) => sum + box.to - box.from, 0);
  if (nested > 0 && theirTexts >= to - from && !element.matches("tr")) return true;
  if (getComputedStyle(element).cursor === "pointer") return false;
  const { width, height } = element.getBoundingClientRect();
  if (width === 0 || height === 0) return nested > 0 || to === from;
  return nested > 8 || to - from > 20 || listensTo(element, /^selectionchange$|^gotpointercapture$/);
}

function topModal(): Element | undefined {
  const modals = [...document.querySelectorAll("dialog:modal")];
  const top = modals.length > 1 ? elementAt({ x: 1, y: 1 })?.closest("dialog:modal") : undefined;
  return top ?? modals.at(-1);
}

export function scanPage(): Scan {
  const scanner = new Scanner();
  scanner.enterTree(document);
  const modal = topModal();
  const root = modal ?? document.documentElement;
  if (root) scanner.visit(root, { box: undefined, cursor: "auto", owned: false, inert: false });
  scanner.scan.modal = modal !== undefined;
  return scanner.scan;
}
