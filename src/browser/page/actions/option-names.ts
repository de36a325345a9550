import { foldText } from "../dom.ts";

const LISTED = 20;

/** The names for an error message. If some contain the wanted text, only those. */
export function listed(all: string[], wanted: string): string {
  const near = all.filter((name) => foldText(name).includes(foldText(wanted)));
  const names = near.length > 0 ? near : all;
  const quoted = names.slice(0, LISTED).map((name) => JSON.stringify(name));
  return quoted.join(", ") + (names.length > LISTED ? `, and ${names.length - LISTED} more` : "");
}
