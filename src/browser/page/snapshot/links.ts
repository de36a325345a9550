import { listRowOf } from "./rows.ts";
import type { Box, Control, Scan } from "./types.ts";

const USEFUL_CHARS = 60;
const ASKED_CHARS = 300;
const ORIGIN = window === top ? location.origin : undefined;

/** Within the page's own site, only the path. A link that leads to no other page has no address. */
function addressOf({ element, role }: Control): string | undefined {
  if (role !== "link" || !(element instanceof HTMLAnchorElement)) return undefined;
  if (/^(#(?![/!].)|$)/.test(element.getAttribute("href") ?? "")) return undefined;
  const { href } = element;
  if (!href.startsWith("http")) return undefined;
  const own = ORIGIN && href.startsWith(`${ORIGIN}/`) && href[ORIGIN.length + 1] !== "/";
  return own ? href.slice(ORIGIN.length) : href;
}

/**
 * The link addresses to show. By default, only those of a list's records and of numbered pages, which save going back
 * and forth. An address is left out if the reader can work it out from an earlier one and the row's numbers.
 */
export function linkAddresses(scan: Scan, all: boolean): Map<Control, string> {
  const shown = new Map<Control, string>();
  const patterns = new Set<string>();
  const rows = new Set<Box>();
  for (const control of scan.controls) {
    const address = addressOf(control);
    if (!address || address.length > (all ? ASKED_CHARS : USEFUL_CHARS)) continue;
    const numbers = address.replace(/^https?:\/\/[^/]+|%[\dA-F]{2}/g, "").match(/\d+/g);
    if (!all) {
      const row = address.startsWith("/") ? listRowOf(control) : undefined;
      const isRecord = row && !rows.has(row) && (row.isCard || row.element.localName === "tr");
      if (isRecord) rows.add(row);
      if (!numbers || !(isRecord || (/^\d+$/.test(control.name) && address.includes("=")))) continue;
      const { from, to } = row ?? control.box;
      const visible = scan.texts
        .slice(from, Math.min(to, from + 20))
        .join(" ")
        .match(/\d+/g);
      const pattern = address.replace(/\d+(?=\D*$)/, "");
      if (patterns.has(pattern) && visible?.includes(numbers.at(-1) as string)) continue;
      patterns.add(pattern);
    }
    shown.set(control, address);
  }
  return shown;
}
