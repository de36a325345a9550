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

/** The same text for equal JSON values, whatever the order of their keys. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, item) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
}

export function hashJson(value: unknown): string {
  return Bun.SHA256.hash(sortedJson(value), "base64url").slice(0, 22);
}

/** A JSON value with each string changed, and each key if `changeKey` is given. */
export function mapStrings<T>(
  value: T,
  change: (text: string, key?: string) => string,
  changeKey: (key: string) => string = String,
): T {
  const walk = (item: unknown, key?: string): unknown => {
    if (typeof item === "string") return change(item, key);
    if (Array.isArray(item)) return item.map((inner) => walk(inner));
    if (!item || Object.getPrototypeOf(item) !== Object.prototype) return item;
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [changeKey(key), walk(inner, key)]));
  };
  return walk(value) as T;
}

export function nestsDeeper(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (Array.isArray(value)) return value.some((item) => nestsDeeper(item, levels - 1));
  for (const key in value) if (nestsDeeper(value[key as keyof object], levels - 1)) return true;
  return false;
}
