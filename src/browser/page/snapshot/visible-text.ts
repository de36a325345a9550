import type { VisibleText } from "../../../core/page.ts";
import { freshScan } from "./refs.ts";

const LIVE_REGION = 'output, [role="alert"], [role="status"], [aria-live="polite"], [aria-live="assertive"]';
/** The values of these fields are left out, since typed text does not show that the site saved it. */
const TYPED_INTO = 'input:not([type="checkbox"], [type="radio"], [type="button"], [type="submit"]), textarea';

export function visibleText(): VisibleText {
  const found: VisibleText = { lines: [], alerts: [], states: [] };
  let line = "";
  let isAlert = false;
  const endLine = (): void => {
    const text = line.replace(/\s+/g, " ").trim();
    if (text) found.lines.push(text);
    if (text && isAlert) found.alerts.push(text);
    [line, isAlert] = ["", false];
  };
  for (const item of freshScan().items) {
    if (item.kind === "text") {
      if (!line) isAlert = Boolean(item.node.parentElement?.closest(LIVE_REGION));
      line += item.text;
    } else if (item.kind === "control") {
      const { element, role, name, words, state } = item;
      const isField = element.matches(TYPED_INTO) || (element as HTMLElement).isContentEditable;
      line += ` ${isField ? name : words || name} `;
      found.states.push(`${role} ${name} ${isField ? "" : state}`);
    } else if (item.kind === "gap" || item.kind === "cell") line += " ";
    else endLine();
  }
  endLine();
  return found;
}
