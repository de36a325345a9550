import { ErrandError } from "./error.ts";

/** Values that a runner may type and never see. Text names one by a placeholder: `{{secret:NAME}}`. */
export interface Secrets {
  readonly list: readonly { name: string; placeholder: string; domains: readonly string[] }[];
  /** Fills in placeholders for text about to be typed into a frame at `origin`. Throws if one is not for it. */
  reveal(text: string, origin: string): string;
  /** Puts the placeholder in place of every value, however a page has encoded it. */
  mask(text: string): string;
}

export const NO_SECRETS: Secrets = {
  list: [],
  mask: (text) => text,
  reveal(text) {
    if (!/\{\{ ?secret:[\w:-]+ ?\}\}/i.test(text)) return text;
    // Typed as it stands, it would be a wrong password.
    throw new ErrandError("invalid", "The text names a secret, but ERRAND_SECRETS_FILE is not set. Nothing was typed.");
  },
};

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
