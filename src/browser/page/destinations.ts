// Where a page leads, and where what is put into it goes.
import { hasKeys } from "./actions/clipboard.ts";
import { getTarget, type TargetSlot } from "./actions/targets.ts";
import { focused, queryDeep } from "./dom.ts";

const MAX_LINKS = 5000;

/** The addresses of the sites that get an element's input: its frame's, and its form's. With no slot, the focus's. */
export function destinations(slot?: TargetSlot): string[] | undefined {
  if (!slot && !hasKeys()) return undefined;
  const element = slot ? getTarget(slot) : focused();
  const form = (element as HTMLInputElement | undefined)?.form;
  const isWeb = (address = ""): boolean => /^https?:/.test(address);
  // A frame with no address of its own belongs to whoever made it.
  const own = [location.href, window.origin, ...location.ancestorOrigins].find(isWeb) ?? "";
  return [own, URL.parse(form?.getAttribute("action") || own, document.baseURI)?.href ?? ""].filter(isWeb);
}

/** Its links, and the addresses that are written out in its text. */
export function standingAddresses(): string[] {
  const links = queryDeep("a[href], area[href]").map((link) => String((link as HTMLAnchorElement).href));
  const written = document.body?.textContent?.match(/https?:\/\/[^\s"'<>]*[^\s"'<>.,;)]/g) ?? [];
  return [...new Set([location.href, ...links, ...written])].slice(0, MAX_LINKS);
}
