// Fills values into a step's arguments. Each is escaped for its context, such as a URL or a selector.
import { invalid } from "../../core/error.ts";
import { TARGET_ARGS } from "../../core/targets.ts";
import { fillText, namesUsed, PLACEHOLDER, placeholderOf, type Values } from "../../core/template.ts";

export type Arguments = Record<string, unknown>;

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
/** Such as `button "Edit" in "Ann" #2`. */
const DESCRIBED = new RegExp(String.raw`^(?:[a-z]+ )?(?:${QUOTED})?(?: ?in (?:row )?${QUOTED})?(?: #\d+)?$`);
const UNQUOTED_ROW = /(?<=^(?:[a-z]+|.*") in (?:row )?)\{\{[^{}]+\}\}$/;
const UNQUOTED_NAME = /(?<=^(?:link|button|tab|checkbox|radio|option|menuitem|textbox|combobox) )\{\{[^{}]+\}\}$/;
const SECRET_START = /\{\{ ?secret:/gi;
/** The argument that says what to put in a field. */
const FIELD_VALUE: Record<string, string> = {
  "browser.fill": "value",
  "browser.select": "value",
  "browser.check": "target",
  "browser.type": "text",
  "browser.upload": "files",
};

export const isTarget = (key: string): boolean => TARGET_ARGS.some((name) => name === key);

export function fillArguments(args: Arguments, values: Values): Arguments {
  const fill = (key: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item) => fill(key, item));
    if (typeof value !== "string" || namesUsed(value, values).length === 0) return value;
    if (isTarget(key)) return fillTarget(value, values);
    return key === "url" || key === "open" ? fillAddress(value, values) : fillTyped(value, values);
  };
  return Object.fromEntries(Object.entries(args).map(([key, value]) => [key, fill(key, value)]));
}

/** An empty value leaves its field as it is. */
export function isSkipped(tool: string, args: Arguments, values: Values): boolean {
  const template = args[FIELD_VALUE[tool] ?? ""];
  return typeof template === "string" && template !== "" && fillText(template, values) === "";
}

export function fillTyped(template: string, values: Values): string {
  const text = fillText(template, values);
  if (text.split(SECRET_START).length <= template.split(SECRET_START).length) return text;
  throw invalid(`The values in ${JSON.stringify(template)} together spell a secret's placeholder.`);
}

export function fillTarget(template: string, values: Values): string {
  const fill = (text: string, encode: (value: string) => string): string =>
    fillText(text, values, (value, _, name) => {
      // With no name, a target would match any control.
      if (!value.trim()) throw invalid(`${placeholderOf(name)} is empty, so ${template} names nothing.`);
      return encode(value);
    });
  if (template.startsWith("css="))
    return fill(template, (value) => value.replace(/^\d|[^\w-]/gu, (it) => `\\${it.codePointAt(0)?.toString(16)} `));
  const target = template.trim().replace(UNQUOTED_ROW, '"$&"').replace(UNQUOTED_NAME, '"$&"');
  return DESCRIBED.test(target)
    ? fill(target, (value) => JSON.stringify(value).slice(1, -1))
    : JSON.stringify(fill(target.replace(/^text=/, ""), String));
}

export function fillAddress(template: string, values: Values): string {
  requireFixedHost(template);
  return fillText(template, values, (value, at, name) => {
    const inPath = !template.slice(0, at).includes("?");
    if (inPath && /^\.{0,2}$/.test(value))
      throw invalid(`${placeholderOf(name)} is ${JSON.stringify(value)}, which would make ${template} another page.`);
    return encodeURIComponent(value.toWellFormed());
  });
}

export function requireFixedHost(address: string): void {
  const [site = ""] = /^\s*(?:[a-z][a-z\d+.-]*:(?!\d)[/\\]*|[/\\]{2,})?(?:\{\{[^{}]*\}\}|[^/?#])*/i.exec(address) ?? [];
  if (site.search(PLACEHOLDER) < 0) return;
  throw invalid(`A value cannot choose the host in ${address}. Write the host in the task, and values after it.`);
}
