/** An object with keys, as JSON and TOML have them: no array, date or bytes. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** Undefined for text that is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A short hash that is the same for equal JSON values, whatever the order of their keys. */
export function hashJson(value: unknown): string {
  const sorted = (_: string, item: unknown): unknown =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return Bun.SHA256.hash(JSON.stringify(value, sorted), "base64url").slice(0, 22);
}
