// Finds the repeated labels and buttons that a snapshot can leave out.
import { isSymbol } from "./names.ts";
import { refEntryOf } from "./refs.ts";
import { FIELD_ROLES, TOGGLE_ROLES } from "./roles.ts";
import { listRowOf, sameNameGroup } from "./rows.ts";
import type { Box, Control, Item, Scan, TextItem } from "./types.ts";

/** A label may stand this many items from its field. */
const LABEL_REACH = 30;
/** A list with more hover buttons than this shows each kind once. */
const LISTED_HOVER_BUTTONS = 16;

/** The captions that only repeat the name of the field beside them. */
export function repeatedLabels(items: Item[]): Set<Item> {
  const repeated = new Set<Item>();
  items.forEach((item, at) => {
    if (item.kind !== "control" || !(FIELD_ROLES.has(item.role) || TOGGLE_ROLES.has(item.role) || item.role === "file"))
      return;
    for (const step of [-1, 1]) {
      let near = at + step;
      for (; Math.abs(near - at) < LABEL_REACH && /^(break|gap|card|text)/.test(items[near]?.kind ?? ""); near += step)
        if ((items[near] as TextItem).index !== undefined) break;
      const label = items[near];
      if (label?.kind !== "text" || label.text.trim() !== item.name || items[near - 1]?.kind === "prefix") continue;
      repeated.add(label);
      break;
    }
  });
  return repeated;
}

/** A label for screen readers may name the row too, so it differs in each. */
function shortName({ name, words, icon }: Control): string {
  return (!icon && words) || name;
}

/** The buttons that every row of a long list shows under the pointer, and a note on how to name them. */
export function repeatedHoverButtons(
  scan: Scan,
  controls: Control[],
): { omitted: Set<Item>; notes: Map<Item, TextItem> } {
  const omitted = new Set<Item>();
  const notes = new Map<Item, TextItem>();
  const rows = new Map<Box | undefined, Control>(controls.map((control) => [control.box, control]));
  const inRows = controls.filter((control) => control.onHover && listRowOf(control));
  for (const buttons of Map.groupBy(inRows, (button) => listRowOf(button)?.parent).values()) {
    if (buttons.length <= LISTED_HOVER_BUTTONS) continue;
    const shown = new Map<string, Control>();
    for (const button of buttons) {
      const first = shown.get(shortName(button));
      if (!first) shown.set(shortName(button), button);
      else if (!button.state && (!button.variant || (button.variant === first.variant && isSymbol(button.variant))))
        omitted.add(button);
    }
    const row = listRowOf(buttons[0] as Control);
    const last = buttons.findLast((button) => listRowOf(button) === row) as Control;
    const ref = refEntryOf(rows.get(row)?.element ?? last.element)?.ref;
    const label = rows.has(row) ? undefined : sameNameGroup(scan, last).labelOf(last);
    const form = `${JSON.stringify(shortName(last))} in ${label ? JSON.stringify(label) : `e${ref}`}`;
    notes.set(last, { kind: "text", text: ` (each row has such buttons; as a target: ${form}) `, node: last.element });
  }
  return { omitted, notes };
}
