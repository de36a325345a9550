import { isRendered } from "../dom.ts";
import { type HiddenReason, hiddenReason, scrolls, showsText } from "./visibility.ts";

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
  readonly #style: CSSStyleDeclaration;
  #readable?: boolean;
  #keepsLines?: boolean;

  constructor(private readonly element: Element) {
    const style = getComputedStyle(element);
    this.#style = style;
    this.display = style.display;
    // Each read of a style costs about as much as this call, which answers for several.
    const rendered = isRendered(element);
    this.hidden = hiddenReason(element, style, this.display, rendered);
    if (this.hidden === "not-rendered") return;
    // An inline box neither floats nor clips.
    const flows = this.display === "inline" && element instanceof HTMLElement;
    const clips = !flows && this.display !== "table-row" && style.overflow !== "visible";
    this.cursor = style.cursor;
    this.visible = rendered || style.visibility === "visible";
    this.scrolls =
      clips &&
      element !== document.documentElement &&
      element !== document.scrollingElement &&
      scrolls(element, style).y;
    if (this.display !== "inline" || element.localName === "a") return;
    this.struck = style.textDecorationLine === "line-through";
    this.spaced = /(^| )([4-9]|\d\d)/.test(`${style.marginInline} ${style.paddingInline}`);
  }

  /** Its own text can be read. Most elements have none, and are never asked. */
  get readable(): boolean {
    this.#readable ??= showsText(this.element, this.#style, this.visible);
    return this.#readable;
  }

  get keepsLines(): boolean {
    this.#keepsLines ??= this.#style.getPropertyValue("white-space-collapse") !== "collapse";
    return this.#keepsLines;
  }

  /** Its children stand side by side. */
  get horizontal(): boolean {
    return this.display.endsWith("flex") && this.#style.flexDirection.startsWith("row");
  }
}
