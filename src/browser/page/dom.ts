/** What only the DevTools protocol can see, handed in by the tab. */
export const closedRoots = new WeakMap<Element, ShadowRoot>();
export const listeners = new WeakMap<Element, readonly string[]>();
export const frameIds = new WeakMap<Element, string>();

const MEMBERS = [
  "children",
  "childNodes",
  "firstChild",
  "nextSibling",
  "parentNode",
  "parentElement",
  "localName",
  "nodeType",
  "tagName",
  "matches",
  "closest",
  "contains",
  "getAttribute",
  "classList",
  "scrollTop",
  "scrollLeft",
];

function getter<T extends object, Name extends keyof T>(owner: T, name: Name): (this: T) => T[Name] {
  return Object.getOwnPropertyDescriptor(owner, name)?.get as () => T[Name];
}

// These work on a clobbered form too.
const firstChildOf = getter(Node.prototype, "firstChild");
const nextSiblingOf = getter(Node.prototype, "nextSibling");
const nodeTypeOf = getter(Node.prototype, "nodeType");
const parentNodeOf = getter(Node.prototype, "parentNode");
const openRootOf = getter(Element.prototype, "shadowRoot");

export function shadowOf(element: Element): ShadowRoot | undefined {
  return openRootOf.call(element) ?? closedRoots.get(element);
}

/** A form's fields hide its members of the same name, in every world. Such a form is passed over for its content. */
export function isClobbered(node: Node): boolean {
  return node instanceof HTMLFormElement && MEMBERS.some((name) => Object.hasOwn(node, name));
}

const { checkVisibility } = Element.prototype;
const STRICTLY = { opacityProperty: true, visibilityProperty: true };

export function isRendered(element: Element): boolean {
  return checkVisibility.call(element, STRICTLY);
}

/** Visits the children as they are rendered: through shadow roots and slots. */
export function eachChild(element: Element, visit: (node: Node) => void): void {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : undefined;
  if (assigned?.length) for (const node of assigned) visit(node);
  else
    for (let node = firstChildOf.call(shadowOf(element) ?? element); node; node = nextSiblingOf.call(node)) visit(node);
}

/** What to do with the content of an element that a walk has entered. */
export interface Visitor {
  text(node: Text): void;
  /** Gives nothing if the child's own content is to be skipped. */
  child(element: Element): Visitor | undefined;
  exit?(): void;
}

/** Walks an element as it is rendered, with no recursion, since a page may be nested to any depth. */
export function walkTree(root: Element, enter: Visitor["child"]): void {
  const open: { visitor: Visitor; next: Node | null; assigned?: Iterator<Node, undefined> }[] = [];
  const descend = (element: Element, visitor: Visitor | undefined): void => {
    if (!visitor) return;
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : undefined;
    const assigned = slotted?.length ? slotted.values() : undefined;
    open.push({ visitor, assigned, next: assigned?.next().value ?? firstChildOf.call(shadowOf(element) ?? element) });
  };
  descend(root, enter(root));
  for (let top = open.at(-1); top; top = open.at(-1)) {
    const { visitor, next: node, assigned } = top;
    if (!node) {
      open.pop();
      visitor.exit?.();
      continue;
    }
    top.next = assigned ? (assigned.next().value ?? null) : nextSiblingOf.call(node);
    const type = nodeTypeOf.call(node);
    if (type === Node.TEXT_NODE) visitor.text(node as Text);
    else if (type === Node.ELEMENT_NODE) descend(node as Element, visitor.child(node as Element));
  }
}

export function parentOf(node: Node): Element | undefined {
  const parent = parentNodeOf.call(node);
  if (parent && isClobbered(parent)) return parentOf(parent);
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return undefined;
  if (parent.shadowRoot) return (node as Element).assignedSlot ?? parent;
  // `assignedSlot` is null under a closed root.
  const slots = [...(shadowOf(parent)?.querySelectorAll("slot") ?? [])];
  return slots.find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/** The element, then what it is rendered in, outwards. */
export function selfAndAncestors(element: Element | undefined): Element[] {
  const all: Element[] = [];
  for (let at = element; at; at = parentOf(at)) all.push(at);
  return all;
}

export function isWithin(inner: Element | undefined, outer: Element): boolean {
  return selfAndAncestors(inner).includes(outer);
}

/** Matches in this tree and in every shadow tree below it. */
export function queryDeep(selector: string, root: ParentNode = document): Element[] {
  const inner = [...(root instanceof Element ? [root] : []), ...root.querySelectorAll("*")].flatMap((element) => {
    const shadow = shadowOf(element);
    return shadow ? queryDeep(selector, shadow) : [];
  });
  return [...root.querySelectorAll(selector), ...inner];
}

function descend(pick: (root: Document | ShadowRoot) => Element | null): Element | undefined {
  let found = pick(document) ?? undefined;
  for (let shadow = found && shadowOf(found); shadow; shadow = found && shadowOf(found)) {
    const inner = pick(shadow);
    if (!inner || inner.getRootNode() !== shadow) break;
    found = inner;
  }
  return found;
}

export function elementAt({ x, y }: { x: number; y: number }): Element | undefined {
  return descend((root) => root.elementFromPoint(x, y));
}

export function focused(): Element | undefined {
  return descend((root) => root.activeElement);
}

export function listensTo(element: Element, types: RegExp): boolean {
  return listeners.get(element)?.some((type) => types.test(type)) ?? false;
}

export function byIds(element: Element, attribute: string): Element[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.flatMap((id) => root.getElementById?.(id) ?? []);
}

/** One line of plain text: without invisible characters, or the private glyphs of icon fonts. */
export function collapseText(text: string): string {
  if (!/[^ -~]| {2}/.test(text)) return text;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is removed
  return text.replace(/[\0-\x08\u00ad\u200b\u2060\ufeff\ue000-\uf8ff]/g, "").replace(/\s+/g, " ");
}

export function clean(text: string | null | undefined): string {
  return text ? collapseText(text).trim() : "";
}

/** An element's text as it is laid out, with its line breaks. */
export function renderedText(element: HTMLElement): string {
  // biome-ignore lint/performance/useDomNodeTextContent: textContent has hidden text, and no line breaks
  return element.innerText;
}

/** A text without what a person would not notice: its letter case, spacing, Unicode form and style of quotes. */
export function foldText(text: string): string {
  return clean(text.normalize("NFKC")).toLowerCase().replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
}

/** A control's name, folded, and without the colon, asterisk or ellipsis that a label may have. */
export function normalizeName(text: string): string {
  const plain = foldText(text);
  return plain.replace(/^[ *]+|(?:[ *:]|\.{3}){1,6}$/g, "") || plain;
}

/** The request cannot be met, for a reason that the caller should hear. */
export class ActionError extends Error {}
