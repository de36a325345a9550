import { ErrandError } from "../../core/error.ts";
import type { Version } from "./codec/codec.ts";

export const VERSION_HEADER = "a2a-version";

/** The version that a request names, in its header or its query (§3.6). */
export function namedVersion(request: Request): string | undefined {
  const header = request.headers.get(VERSION_HEADER);
  if (header || !request.url.includes("?")) return header || undefined;
  const query = [...new URL(request.url).searchParams];
  return query.find(([name]) => name.toLowerCase() === VERSION_HEADER)?.[1] || undefined;
}

/** A patch number is ignored. */
export function isVersion(named: string, version: Version): boolean {
  return named === version || named.startsWith(`${version}.`);
}

/** An endpoint speaks one version, and a request that names none is read as that one. */
export function checkVersion(named: string | undefined, supported: Version): void {
  if (!named || isVersion(named, supported)) return;
  throw new ErrandError(
    "unsupported-version",
    `A2A-Version ${named.slice(0, 20)} is not supported here, only ${supported}. This agent serves 1.0 at /a2a/v1 and 0.3 at /a2a.`,
  );
}
