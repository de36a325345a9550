/** Values that a runner may type and never see. Text names one by a placeholder: `{{secret:NAME}}`. */
export interface Secrets {
  readonly list: readonly { name: string; placeholder: string; domains: readonly string[] }[];
  /** Fills in placeholders for text about to be typed into a frame at `origin`. Throws if one is not for it. */
  reveal(text: string, origin: string): string;
  /** Puts the placeholder in place of every value, however a page has encoded it. */
  mask(text: string): string;
}

export const NO_SECRETS: Secrets = { list: [], reveal: (text) => text, mask: (text) => text };

/** Masks every string in a JSON value. */
export function maskValue<T>(secrets: Secrets, value: T): T {
  if (secrets.list.length === 0) return value;
  const walk = (item: unknown): unknown => {
    if (typeof item === "string") return secrets.mask(item);
    if (Array.isArray(item)) return item.map(walk);
    if (!item || Object.getPrototypeOf(item) !== Object.prototype) return item;
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [secrets.mask(key), walk(inner)]));
  };
  return walk(value) as T;
}
