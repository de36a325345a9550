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
  /** The row around it, once asked. */
  row?: Box | null;
  /** It is one of a list of similar cards. */
  isCard?: boolean;
}

/** What an element inherits from its ancestors. */
export interface ParentState {
  box: Box | undefined;
  cursor: string;
  /** It is part of a control, or of a control's label. */
  owned: boolean;
  inert: boolean;
  /** Its parent is a list that listens for its items. */
  delegated: boolean;
}

/** Something that can be acted on. */
export interface Control {
  kind: "control";
  element: Element;
  role: string;
  name: string;
  state: string;
  box: Box;
  /** All the words that it shows. */
  words: string;
  /** The element that shows the first words of a row or card. */
  title?: Element;
  /** Its role before its appearance made it a switch or a list. Targets may use either. */
  baseRole?: string;
  /** Nothing in the markup labels it, so the text around it may. */
  unlabelled?: boolean;
  /** The text beside it, where that is not its name. */
  caption?: string;
  /** The field that the page hides, and that this widget stands for. */
  hiddenField?: Element;
  /** It shows an icon or a symbol, and no words. */
  icon?: boolean;
  /** It is drawn only while the pointer is over its row. */
  onHover?: boolean;
  /** What tells it from controls that look like it. */
  variant?: string;
}

export interface TextItem {
  kind: "text";
  text: string;
  node: Node;
  /** Its place in the scan's texts. Blanks and the snapshot's own marks have none. */
  index?: number;
  /** Where in the node it starts, for a line of preformatted text, whose indentation counts. */
  offset?: number;
  /** The field whose label it is part of. */
  labels?: Element;
}

/** A `<label>` or a `<legend>`. */
export interface Label {
  element: Element;
  field?: Element;
  items: TextItem[];
}

/** Starts what is shown as one line: a table's row, or a list's item or card. */
export interface Row {
  kind: "row" | "card";
  box: Box;
  /** It is one of a list of similar rows or cards. */
  repeated: boolean;
  /** What tells it from the list's other rows. */
  variant?: string;
}

export interface Cell {
  kind: "cell";
  rowSpan: number;
  colSpan: number;
}

export type Item =
  | Control
  | TextItem
  | Row
  | Cell
  | { kind: "frame"; element: Element; name: string }
  /** Starts a line, with a mark such as a heading's `#`. */
  | { kind: "prefix"; text: string }
  | { kind: "break" | "gap" | "row-end" | "card-end" | "dialog" | "dialog-end" };

/** One walk over a frame, in reading order. */
export interface Scan {
  items: Item[];
  controls: Control[];
  /** The labels that can be seen. */
  labels: Label[];
  /** Each run of visible text, trimmed, with the element that holds it. */
  texts: string[];
  textParents: Element[];
  /** The separator between each text and the one before it. It is undefined unless they flow together on one line. */
  joins: ("" | " " | undefined)[];
  /** Only the modal dialog was walked, since the rest of the page cannot be used. */
  modal: boolean;
  path: string;
}
