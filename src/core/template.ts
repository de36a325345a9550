// A task or a flow with `{{Name}}` in it, and the values that those names stand for.
import { invalid } from "./error.ts";

export const PLACEHOLDER = /\{\{(?! ?secret:)([^{}\n]{1,100})\}\}/gi;

/** By the names that the template uses. */
export type Values = Record<string, string>;

/** `First name`, `first_name` and `FIRSTNAME` are one name. */
export const looseName = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

export const placeholderOf = (name: string): string => `{{${name}}}`;

/** Each name once, as it is first written. */
export function namesIn(template: string): string[] {
  const names = [...template.matchAll(PLACEHOLDER)].map(([, name = ""]) => name.trim());
  return [...Map.groupBy(names, looseName)].flatMap(([key, [first = ""]]) => (key ? first : []));
}

/** The key that a name means: itself, or else the only one that is like it. */
export function keyFor(name: string, values: object): string | undefined {
  if (Object.hasOwn(values, name.trim())) return name.trim();
  const [key, another] = Object.keys(values).filter((it) => looseName(it) === looseName(name));
  return another === undefined ? key : undefined;
}

/** The text of each name. Throws if one has no value; `source` says where that was looked for. */
export function valuesFor(names: readonly string[], given: Record<string, unknown>, source = "args"): Values {
  const textOf = (name: string): string => {
    const key = keyFor(name, given);
    if (key === undefined) {
      const known = Object.keys(given).slice(0, 40).join(", ") || "none";
      throw invalid(`${placeholderOf(name)} has no value in ${source}. The names there are: ${known}.`, "args");
    }
    const value = given[key] ?? "";
    if (typeof value === "object") throw invalid(`${key} in ${source} must be text, a number or a boolean.`, "args");
    // The backslash makes a secret's placeholder ordinary text, and is not typed.
    return String(value).replace(/\{\{(?=\\* ?secret:)/gi, "{{\\");
  };
  return Object.fromEntries(names.map((name) => [name, textOf(name)]));
}

/** Puts in the values, in one pass, so that a placeholder inside a value stays as it is. */
export function fillText(
  template: string,
  values: Values,
  encode: (value: string, at: number, name: string) => string = (value) => value,
): string {
  return template.replace(PLACEHOLDER, (placeholder, name: string, at: number) => {
    const key = keyFor(name, values);
    return key === undefined ? placeholder : encode(values[key] as string, at, key);
  });
}

/** The names of these values that the template uses. */
export function namesUsed(template: string, values: Values): string[] {
  return namesIn(template).flatMap((name) => keyFor(name, values) ?? []);
}

/** Lets a parser read a template: it sees each placeholder as one plain word, which is put back in what it gives. */
export function readTemplate<T>(template: string, read: (text: string) => T): T {
  const placeholders: string[] = [];
  const mark = `x${Bun.hash(template).toString(36)}x`;
  const restore = (text: string, encode: (text: string) => string): string =>
    text.replace(new RegExp(`${mark}(\\d+)x`, "g"), (_, at) => encode(placeholders[at] as string));
  try {
    const json = JSON.stringify(read(template.replace(PLACEHOLDER, (it) => `${mark}${placeholders.push(it) - 1}x`)));
    return json && JSON.parse(restore(json, (text) => JSON.stringify(text).slice(1, -1)));
  } catch (error) {
    if (error instanceof Error) error.message = restore(error.message, String);
    throw error;
  }
}
