import type { Settings } from "../settings.ts";
import { ErrandError } from "./error.ts";

/** The one token's holder, and everyone on a server with no credentials. */
export const DEFAULT_CALLER = "default";

/** A setting's `NAME=VALUE` entry. */
export function splitPair(entry: string): [name: string, value: string] | undefined {
  const [, name, value] = /^([^=]+?)\s*=\s*(.+)$/.exec(entry) ?? [];
  return name && value ? [name, value] : undefined;
}

export function pairsOf(entries: readonly string[]): [name: string, value: string][] {
  return entries.map(splitPair).filter((pair) => pair !== undefined);
}

/** Of `NAME=CALLER` entries: a name with none is for every caller. */
export function isGranted(grants: readonly string[], name: string, caller: string): boolean {
  const own = pairsOf(grants).filter(([granted]) => granted === name);
  return own.length === 0 || own.some(([, allowed]) => allowed === caller);
}

/** A misspelt name would leave the real one open to everyone. */
export function checkGrants(setting: string, grants: readonly string[], names: readonly string[], list: string): void {
  const unknown = pairsOf(grants).find(([name]) => !names.includes(name));
  if (unknown) throw new ErrandError("invalid", `${setting} names ${unknown[0]}, which is not in ${list}.`);
}

/** Whether a proxy that the caller may not use exists is not told. */
export function proxyFor(
  { proxies, proxyCallers }: Pick<Settings, "proxies" | "proxyCallers">,
  name: string,
  caller: string,
): URL {
  const url = pairsOf(proxies).find(([known]) => known === name)?.[1];
  if (url && isGranted(proxyCallers, name, caller)) return new URL(url);
  const why = `${JSON.stringify(name)} is not the name of a proxy in ERRAND_PROXIES that you may use.`;
  throw new ErrandError("forbidden", why, { field: "browser.proxy" });
}
