import { type HiddenReason, hiddenReason, scrolls, showsText } from "./visibility.ts";

/** On a large page, a kind of element that has had one plain style this often is taken to keep it. */
const SAMPLES = 2;
const SEEN = { opacityProperty: true, visibilityProperty: true };

/** What an element's styles mean for a snapshot. */
export class ElementStyle {
  readonly display: string;
  readonly cursor: string = "auto";
  readonly hidden: HiddenReason;
  readonly visible: boolean = false;
  readonly scrolls: boolean = false;
  /** It is crossed out, as an old price is. */
  readonly struck: boolean = false;
  /** It is inline, and set apart from its neighbours. */
  readonly spaced: boolean = false;
  /** Nothing about it depends on its size or place. */
  readonly plain: boolean = false;
  readonly #element: Element;
  readonly #style: CSSStyleDeclaration;
  #readable?: boolean;
  #keepsLines?: boolean;

  constructor(element: Element) {
    const style = getComputedStyle(element);
    this.#element = element;
    this.#style = style;
    this.display = style.display;
    this.hidden = hiddenReason(element, style, this.display);
    if (this.hidden === "not-rendered") return;
    // An inline box neither floats nor clips.
    const flows = this.display === "inline" && element instanceof HTMLElement;
    const clips = !flows && style.overflow !== "visible";
    this.cursor = style.cursor;
    this.visible = style.visibility === "visible";
    this.scrolls =
      clips &&
      element !== document.documentElement &&
      element !== document.scrollingElement &&
      scrolls(element, style).y;
    this.plain = this.visible && !this.hidden && !clips && (flows || /^(static|relative)$/.test(style.position));
    if (this.display !== "inline" || element.localName === "a") return;
    this.struck = style.textDecorationLine === "line-through";
    this.spaced = /(^| )([4-9]|\d\d)/.test(`${style.marginInline} ${style.paddingInline}`);
  }

  /** Its own text can be read. Most elements have none, and are never asked. */
  get readable(): boolean {
    this.#readable ??= showsText(this.#element, this.#style);
    return this.#readable;
  }

  get keepsLines(): boolean {
    this.#keepsLines ??= this.#style.getPropertyValue("white-space-collapse") !== "collapse";
    return this.#keepsLines;
  }
}

/** As much of an attribute's value as a style rule is likely to go by. A state is one short word, such as `closed`. */
function styleRelevantValue(element: Element, name: string): string | undefined {
  if (name === "href" || name === "title") return undefined;
  const value = element.getAttribute(name) ?? "";
  if (name === "id") return value.replace(/\d+/g, "");
  return name === "class" || name === "style" || /^([a-z-]{1,12}|[01])$/.test(value) ? value : undefined;
}

/** Elements with the same tag, class, style, states and attribute names, within ancestors that are alike too. */
export class StyleGroup {
  readonly attributes: ReadonlySet<string>;
  #inner?: Map<string, StyleGroup>;
  #shared?: ElementStyle;
  #samples = 0;

  constructor(attributes: string[] = []) {
    this.attributes = new Set(attributes);
  }

  of(child: Element, tag: string): StyleGroup {
    const names = child.hasAttributes() ? child.getAttributeNames() : undefined;
    let key = tag === "td" ? tag + (child as HTMLTableCellElement).cellIndex : tag;
    for (const name of names ?? []) key += ` ${name}=${styleRelevantValue(child, name)}`;
    this.#inner ??= new Map();
    let group = this.#inner.get(key);
    if (!group) {
      group = new StyleGroup(names);
      this.#inner.set(key, group);
    }
    return group;
  }

  /** Reading styles is most of a walk's cost, so they may be shared. Whether each element is rendered is still asked. */
  styleOf(element: Element, share: boolean): ElementStyle {
    const last = this.#shared;
    if (share && last && this.#samples >= SAMPLES && element.checkVisibility(SEEN)) return last;
    const style = new ElementStyle(element);
    if (style.hidden === "not-rendered") return style;
    const alike = !last || (last.display === style.display && last.cursor === style.cursor);
    this.#samples = style.plain && alike ? this.#samples + 1 : Number.NEGATIVE_INFINITY;
    this.#shared = style;
    return style;
  }
}
