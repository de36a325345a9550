import type { StyleGroup } from "./style.ts";

/** An element, and the run of the page's texts that lies inside it. */
export interface Box {
  element: Element;
  parent: Box | undefined;
  from: number;
  to: number;
  /** The first heading inside it. */
  heading?: string;
  /** It is a row, an item or a dialog. Noted when first asked, since many controls lie in one box. */
  isRow?: boolean;
}

/** What an element takes from those around it. */
export interface ParentState {
  box: Box | undefined;
  group: StyleGroup;
  cursor: string;
  /** It is part of a control, or of a control's label. */
  owned: boolean;
  inert: boolean;
  /** Its parent is a list that listens for its items. */
  delegated: boolean;
  depth: number;
}

/** Something that can be acted on. */
export interface Control {
  kind: "control";
  element: Element;
  role: string;
  name: string;
  state: string;
  box: Box;
  /** The words that it shows, where they are not its name. */
  words?: string;
}

export interface TextItem {
  kind: "text";
  text: string;
  node: Node;
  /** Where in the node it starts, for a line of preformatted text, whose indentation counts. */
  offset?: number;
  /** The field whose label it is part of. */
  labels?: Element;
}

export type Item =
  | Control
  | TextItem
  | { kind: "frame"; element: Element; name: string }
  /** Starts a line, with a mark such as a heading's `#`. */
  | { kind: "prefix"; text: string }
  | { kind: "break" | "gap" | "cell" | "row" | "row-end" | "dialog" | "dialog-end" };

/** One walk over a frame, in reading order. */
export interface Scan {
  items: Item[];
  controls: Control[];
  /** Each run of visible text, trimmed, with the element that holds it. */
  texts: string[];
  textParents: Element[];
  /** Only the modal dialog was walked, since the rest of the page is inert. */
  modal: boolean;
  path: string;
}
