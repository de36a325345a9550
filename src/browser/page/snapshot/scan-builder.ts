import { clean, collapseText } from "../dom.ts";
import { ariaName, buttonInputName, fieldName, iconName } from "./names.ts";
import { FIELD_ROLES, TOGGLE_ROLES } from "./roles.ts";
import { stateOf } from "./states.ts";
import { BREAK } from "./structure.ts";
import type { Box, Control, Scan } from "./types.ts";

/** Content up to this long becomes a control's name. Longer content is shown after it. */
const NAME_CHARS = 120;

/** Writes a scan: its words, and its controls with their names. */
export class ScanBuilder {
  readonly scan: Scan = { items: [], controls: [], texts: [], textParents: [], modal: false, path: location.pathname };
  /** Gathered in one pass, since `labels` searches the whole document for each field. */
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
    const text = offset === undefined ? collapseText(raw) : raw.replace(/(?<=\S).*/s, collapseText);
    this.scan.items.push({ kind: "text", text, node, offset });
    const trimmed = text.trim();
    if (!trimmed) return;
    this.scan.texts.push(trimmed);
    this.scan.textParents.push(textParent);
  }

  /** Text whose line breaks are kept. */
  lines(data: string, node: Node, textParent: Element): void {
    let offset = 0;
    for (const line of data.split("\n")) {
      if (offset > 0) this.scan.items.push(BREAK);
      this.words(line, node, textParent, offset);
      offset += line.length + 1;
    }
  }

  add(box: Box, role: string, name: string, at = this.scan.items.length, words = ""): void {
    const { element } = box;
    const control: Control = { kind: "control", element, role, name, state: stateOf(element, role, words), box, words };
    if (at === this.scan.items.length) this.scan.items.push(control);
    else this.scan.items.splice(at, 0, control);
    this.scan.controls.push(control);
  }

  /** A control whose content is its value. */
  field(role: string, box: Box): void {
    const { element } = box;
    const isButton = role === "button" && element instanceof HTMLInputElement;
    this.add(
      box,
      role,
      isButton ? buttonInputName(element) : fieldName(element, this.labelsOf(element), TOGGLE_ROLES.has(role)),
    );
  }

  /** Turns what was written from `start` on into a control, named by it where it is short and plain. */
  control(role: string, box: Box, start: number): void {
    const { element } = box;
    const { items } = this.scan;
    const isField = FIELD_ROLES.has(role);
    const labels = this.labelsOf(element);
    const given = isField ? fieldName(element, labels, false) : ariaName(element);
    const words = role === "listbox" || role === "scrollable" ? undefined : this.#plainText(start);
    if (words === undefined || (!isField && words.length > NAME_CHARS)) {
      this.#container(role, box, start, given);
      return;
    }
    const heading = items.splice(start).find((item) => item.kind === "prefix");
    if (heading) items.push(heading);
    const labelled = labels.length > 0 || (TOGGLE_ROLES.has(role) && !words);
    const name = given || (labelled ? fieldName(element, labels, true) : "") || words || iconName(element);
    this.add(box, role, name, items.length, words);
    // A label such as "Close" need not be followed by its "×", but a count or a price is news.
    if (!isField && name !== words && /\p{L}{2}|\d/u.test(words) && !name.toLowerCase().includes(words.toLowerCase())) {
      items.push({ kind: "text", text: ` (${words}) `, node: element });
    }
    if (heading) items.push({ kind: "prefix", text: "" });
  }

  #plainText(start: number): string | undefined {
    let words = "";
    for (const item of this.scan.items.slice(start)) {
      if (item.kind === "text") words += item.text;
      else if (item.kind === "break" || item.kind === "gap" || item.kind === "prefix") words += " ";
      else return undefined;
    }
    return clean(words);
  }

  /** A control that stands before its content. Its first text names it, unless it is a list. */
  #container(role: string, box: Box, start: number, given: string): void {
    const { items } = this.scan;
    let first = start;
    for (let item = items[first]; item && item.kind !== "control" && !(item.kind === "text" && item.text.trim()); )
      item = items[++first];
    const lead = items[first];
    const isList = role === "listbox" || role === "scrollable";
    const text = box.to > box.from && !isList ? (this.scan.texts[box.from] as string) : "";
    const name = given || (text.length <= NAME_CHARS ? text : "");
    const repeats = lead?.kind === "text" && lead.text.trim() === name;
    if (repeats) items.splice(first, 1);
    this.add(box, role, name, start);
  }
}
