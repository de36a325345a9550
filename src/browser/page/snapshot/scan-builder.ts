import { clean, collapseText, foldText } from "../dom.ts";
import {
  ariaName,
  buttonInputName,
  fallbackName,
  iconName,
  isSymbol,
  isWordy,
  labelledName,
  tooltipOf,
} from "./names.ts";
import { WALK_PASSES } from "./passes.ts";
import { FIELD_ROLES, INFERRED_ROLES, TOGGLE_ROLES } from "./roles.ts";
import { BREAK } from "./structure.ts";
import type { Box, Control, Item, Scan } from "./types.ts";

/** Content up to this long becomes a control's name. Longer content is shown after it. */
const NAME_CHARS = 120;
/** A container's name is looked for among this many items. */
const NAME_ITEMS = 100;

/** Writes a scan: its text, and its controls with their names. */
export class ScanBuilder {
  readonly scan: Scan = {
    items: [],
    controls: [],
    labels: [],
    texts: [],
    textParents: [],
    joins: [],
    modal: false,
    path: location.pathname,
  };
  /** Collected in one pass, since `labels` searches the whole document for each field. */
  readonly #labels = new Map<Element, Element[]>();

  collectLabels(root: Document | ShadowRoot): void {
    for (const label of root.querySelectorAll("label")) {
      const { control } = label;
      if (control) this.#labels.set(control, [...this.labelsOf(control), label]);
    }
  }

  labelsOf(field: Element): readonly Element[] {
    return this.#labels.get(field) ?? [];
  }

  words(raw: string, node: Node, textParent: Element, offset?: number): void {
    const { items, texts, textParents, joins } = this.scan;
    const indent = offset === undefined ? "" : raw.slice(0, raw.length - raw.trimStart().length);
    const text = indent ? indent.replaceAll("\u00a0", " ") + collapseText(raw.slice(indent.length)) : collapseText(raw);
    const trimmed = text.trim();
    if (trimmed) joins.push(this.#joinBefore(text));
    items.push({ kind: "text", text, node, index: trimmed ? texts.length : undefined, offset });
    if (!trimmed) return;
    texts.push(trimmed);
    textParents.push(textParent);
  }

  /** Text whose line breaks and indentation are kept. */
  lines(data: string, node: Node, textParent: Element): void {
    let offset = 0;
    for (const line of data.split("\n")) {
      if (offset > 0) this.scan.items.push(BREAK);
      this.words(line, node, textParent, offset);
      offset += line.length + 1;
    }
  }

  add(box: Box, role: string, name: string, more?: Partial<Control>, at = this.scan.items.length): void {
    const control: Control = { kind: "control", element: box.element, role, name, state: "", box, words: "", ...more };
    if (at === this.scan.items.length) this.scan.items.push(control);
    else this.scan.items.splice(at, 0, control);
    this.scan.controls.push(control);
    if (box.to > box.from) this.scan.joins[box.from] = undefined;
  }

  /** A control whose content is its value. */
  field(role: string, box: Box, words = ""): void {
    const { element } = box;
    const isButton = role === "button" && element instanceof HTMLInputElement;
    const name = isButton ? buttonInputName(element) : labelledName(element, this.labelsOf(element));
    // Some dropdowns are labelled by their own value.
    this.add(box, role, name || fallbackName(element), { words, unlabelled: !name || name === words });
  }

  /** Takes what was written from `start` on as a label's text. */
  label(element: Element, start: number): void {
    const items = this.scan.items.slice(start).filter((item) => item.kind === "text");
    const field = (element as HTMLLabelElement).control ?? undefined;
    if (field) for (const item of items) item.labels = field;
    this.scan.labels.push({ element, field, items });
  }

  /** A button that is drawn only while the pointer is over its row. */
  hoverButton(box: Box): void {
    const words = clean(box.element.textContent);
    const { items } = this.scan;
    items.push(BREAK);
    this.#named(
      box.element.matches("a:not([role=button])") ? "link" : "button",
      box,
      words.length > NAME_CHARS ? "" : words,
    );
    (this.scan.controls.at(-1) as Control).onHover = true;
    items.push(BREAK);
  }

  /** Turns what was written from `start` on into a control, named by it where it is short and plain. */
  control(role: string, box: Box, start: number): void {
    const { items } = this.scan;
    const isField = FIELD_ROLES.has(role);
    const words = role === "listbox" || role === "scrollable" ? undefined : this.#plainText(start);
    if (words === undefined || (!isField && (words.length > NAME_CHARS || this.#isCard(role, box)))) {
      this.#container(role, box, start, words ?? "");
      return;
    }
    const heading = items.splice(start).find((item) => item.kind === "prefix");
    if (heading) items.push(heading);
    if (isField) this.field(role, box, words);
    else this.#named(role, box, this.#withoutRepeat(words, box));
    if (heading) items.push({ kind: "prefix", text: "" });
  }

  #named(role: string, box: Box, words: string): void {
    const { element } = box;
    const given = labelledName(element, this.labelsOf(element));
    const toggle = WALK_PASSES.drawnToggles(element, role, words);
    if (toggle || (!words && TOGGLE_ROLES.has(role))) {
      const name = given || words.replace(/^[✓✔]\ufe0f? ?/u, "");
      this.add(box, toggle ?? role, name || fallbackName(element), { baseRole: role, unlabelled: !name });
      return;
    }
    const icon = isSymbol(words) || /^[A-Z]$/.test(words);
    const name = given || (words ? (icon && tooltipOf(element)) || words : iconName(element));
    this.add(box, role, name, { words, icon });
    // If the name hides visible text, show that too. A count or a price matters, but the "×" of "Close" does not.
    if (name !== words && /\p{L}{2}|\d/u.test(words) && !name.toLowerCase().includes(words.toLowerCase()))
      this.scan.items.push({ kind: "text", text: ` (${words}) `, node: element });
  }

  /** Drops an icon's description if it repeats the word beside it. */
  #withoutRepeat(words: string, { from, to }: Box): string {
    const { texts, textParents } = this.scan;
    if (to - from !== 2 || foldText(texts[from] as string) !== foldText(texts[from + 1] as string)) return words;
    const icon = textParents.slice(from, to).findIndex((parent) => parent.matches("img, svg"));
    return icon < 0 ? words : (texts[to - 1 - icon] as string);
  }

  #joinBefore(text: string): Scan["joins"][number] {
    const { items } = this.scan;
    let spaced = text.startsWith(" ");
    for (let at = items.length - 1; at >= 0; at--) {
      const item = items[at] as Item;
      if (item.kind !== "text") break;
      if (item.index !== undefined) return spaced || item.text.endsWith(" ") ? " " : "";
      // The edge of an inline block.
      if (!(item.node instanceof Text)) break;
      spaced = true;
    }
    return undefined;
  }

  /** A control with several separate texts is a card, and is named by the first of them. */
  #isCard(role: string, { from, to }: Box): boolean {
    if (!INFERRED_ROLES.has(role)) return false;
    const { texts, joins } = this.scan;
    return (
      texts.slice(from, to).filter((text, at) => isWordy(text) && (!at || joins[from + at] === undefined)).length > 1
    );
  }

  #plainText(start: number): string | undefined {
    const { items } = this.scan;
    let words = "";
    for (let at = start; at < items.length; at++) {
      const item = items[at] as Item;
      if (item.kind === "text") words += item.text;
      else if (/^(break|gap|prefix|card|card-end)$/.test(item.kind)) words += " ";
      else return undefined;
    }
    return clean(words);
  }

  /** Adds a control whose content is listed after it. Its first words name it, unless it is a list. */
  #container(role: string, box: Box, start: number, words: string): void {
    const { element } = box;
    const given = FIELD_ROLES.has(role)
      ? labelledName(element, this.labelsOf(element)) || fallbackName(element)
      : ariaName(element);
    const isList = role === "listbox" || role === "scrollable";
    const { name, title } = isList
      ? { name: given }
      : this.#takeName(start, given, element.localName === "tr", FIELD_ROLES.has(role));
    this.add(box, role, name, { title, words: FIELD_ROLES.has(role) ? "" : words }, start);
  }

  /** Takes the first words out of what was written from `start` on, unless another name is given. */
  #takeName(start: number, given: string, isTableRow: boolean, isValue: boolean): Pick<Control, "name" | "title"> {
    const { items, joins } = this.scan;
    const content = items.slice(start, start + NAME_ITEMS);
    const textOf = (item: Item | undefined): string =>
      item?.kind === "control" ? item.words : item?.kind === "text" && item.index !== undefined ? item.text : "";
    // In a table, only the first cell's text can move to the start of the line and leave the columns aligned.
    const wordy = content.findIndex((item) => (isTableRow ? !isSymbol(textOf(item)) : isWordy(textOf(item).trim())));
    let first = wordy >= 0 ? wordy : content.findIndex((item) => !isSymbol(textOf(item)));
    const lead = content[first];
    if (lead?.kind !== "text") return { name: given || textOf(lead) };
    const continues = (item: Item | undefined): boolean =>
      item?.kind === "text" && (item.index === undefined ? item.node instanceof Text : joins[item.index] !== undefined);
    let end = first + 1;
    while (continues(content[first]) && content[first - 1]?.kind === "text") first--;
    while (continues(content[end])) end++;
    const phrase = clean(
      content
        .slice(first, end)
        .map((item) => (item.kind === "text" ? item.text : ""))
        .join(""),
    );
    const name = given || (phrase.length <= NAME_CHARS ? phrase : "");
    const inFirstCell = content.slice(0, first).filter(({ kind }) => kind === "cell").length <= 1;
    if (name === phrase && inFirstCell && !isValue) items.splice(start + first, end - first);
    return { name, title: this.scan.textParents[lead.index as number] };
  }
}
