import { type Concealment, concealmentOf, scrolls, showsText } from "./visibility.ts";

/** Up to this many elements, every style of every element is read. */
const EXACT_ELEMENTS = 2000;
/** After that, a kind of element that has had one plain look this often is taken to keep it. */
const SAMPLES = 4;
const SEEN = { opacityProperty: true, visibilityProperty: true };

/** What an element's styles mean for a view. */
export interface Look {
  display: string;
  cursor: string;
  concealment: Concealment;
  visible: boolean;
  /** Its own text can be read. */
  readable: boolean;
  keepsLines: boolean;
  scrolls: boolean;
  /** Its own text is crossed out, as an old price is. */
  struck: boolean;
  /** It is inline, and set apart from its neighbours. */
  spaced: boolean;
}

/** Elements with the same tag, class and attribute names, within ancestors that are alike too. */
export class Kind {
  readonly attributes: ReadonlySet<string>;
  #inner?: Map<string, Kind>;
  #look?: Look;
  #samples = 0;

  constructor(attributes: string[] = []) {
    this.attributes = new Set(attributes);
  }

  of(child: Element, tag: string): Kind {
    const names = child.hasAttributes() ? child.getAttributeNames() : undefined;
    const column = tag === "td" ? (child as HTMLTableCellElement).cellIndex : "";
    const key = names
      ? `${tag}${column} ${names} ${child.getAttribute("class")} ${child.getAttribute("style")}`
      : tag + column;
    this.#inner ??= new Map();
    let kind = this.#inner.get(key);
    if (!kind) {
      kind = new Kind(names);
      this.#inner.set(key, kind);
    }
    return kind;
  }

  /** Reading styles is most of a walk's cost. Whether each element is rendered at all is still asked. */
  lookOf(element: Element, visited: number): Look {
    if (this.#look && this.#samples >= SAMPLES && visited > EXACT_ELEMENTS && element.checkVisibility(SEEN))
      return this.#look;
    const style = getComputedStyle(element);
    const { display, cursor } = style;
    const concealment = concealmentOf(element, style, display);
    if (concealment === "absent") return ABSENT;
    const clips = style.overflow !== "visible";
    const look = {
      display,
      cursor,
      concealment,
      visible: style.visibility === "visible",
      readable: showsText(element, style),
      struck: display === "inline" && style.textDecorationLine === "line-through",
      spaced: display === "inline" && /(^| )([4-9]|\d\d)/.test(`${style.marginInline} ${style.paddingInline}`),
      keepsLines: style.getPropertyValue("white-space-collapse") !== "collapse",
      scrolls:
        clips &&
        element !== document.documentElement &&
        element !== document.scrollingElement &&
        scrolls(element, style).y,
    };
    const plain =
      look.readable &&
      !concealment &&
      !clips &&
      /^(static|relative)$/.test(style.position) &&
      element.localName !== "details";
    const alike = !this.#look || (this.#look.display === display && this.#look.cursor === cursor);
    this.#samples = plain && alike ? this.#samples + 1 : Number.NEGATIVE_INFINITY;
    this.#look = look;
    return look;
  }
}

const ABSENT: Look = {
  display: "none",
  cursor: "auto",
  concealment: "absent",
  visible: false,
  readable: false,
  keepsLines: false,
  spaced: false,
  struck: false,
  scrolls: false,
};
