// Turns a call's arguments into a template, and flags any argument that may be right only for this run.
import { unescape as unescapeUrl } from "node:querystring";
import { holdsRef, type TargetRow } from "../../core/targets.ts";
import { fillText, namesIn, PLACEHOLDER, placeholderOf, type Values } from "../../core/template.ts";
import { isTarget } from "./fill.ts";
import { hasWords, SECRET, wordsOf } from "./patterns.ts";
import type { DoneStep } from "./recording.ts";

const DESCRIBED = /^(?:([a-z]+) )?("(?:[^"\\]|\\.)*")?(?: ?in (?:row )?("(?:[^"\\]|\\.)*"))?( #\d+)?$/;
const FIELD_ROLE = /^(textbox|searchbox|combobox|spinbutton|listbox|slider|file)$/;

type TargetParts = { role?: string; name: string; row?: string; place?: string };

/** The parts of a target such as `button "Pay" in "Ann" #2`. A bare name is only a name. */
export function partsOf(target: string): TargetParts {
  const [, role, name, row, place] = DESCRIBED.exec(target) ?? [];
  const unquote = (text: string): string => text.slice(1, -1).replace(/\\(["\\])/g, "$1");
  return name || row ? { role, name: unquote(name ?? ""), row: row && unquote(row), place } : { name: target };
}

export class Generalizer {
  /** Set by a literal that the model may have read off the page, or worked out from a value. */
  isChoice = false;
  /** Set if a literal equals two parameters, so that only a run with other values can show which was meant. */
  isAmbiguous = false;
  readonly #ownText: string;
  readonly #typed = new Set<string>();

  constructor(
    task: string,
    private readonly values: Values,
    /** What the model has been shown. */
    private readonly seen = "",
  ) {
    this.#ownText = task.replace(PLACEHOLDER, " ");
  }

  /** `known` are the values that may stand in an address. */
  arguments(step: DoneStep, typedArg: string | undefined, known: Values): DoneStep["args"] {
    const templateOf = (key: string, value: unknown): unknown => {
      if (Array.isArray(value)) return value.map((item) => templateOf(key, item));
      if (typeof value !== "string") return value;
      if (isTarget(key)) return this.target(step, key, value, typedArg !== undefined);
      if (key === "url" || key === "open") return this.address(value, known);
      if (key === typedArg || key === "files") return this.typed(value, step.tool !== "browser.select");
      return key === "text" || key === "save" ? this.checked(this.text(value)) : value;
    };
    return Object.fromEntries(
      Object.entries(step.template ?? step.args).map(([key, it]) => [key, templateOf(key, it)]),
    );
  }

  /** Puts placeholders where values stand as whole words. */
  text(text: string, values = this.values): string {
    const byValue = Map.groupBy(Object.keys(values), (name) => values[name] as string);
    const any = [...byValue.keys()].filter((it) => it.trim()).sort((a, b) => b.length - a.length);
    if (any.length === 0) return text;
    const whole = String.raw`(?<![\p{L}\p{N}]|\d[.:])(?:${any.map(RegExp.escape).join("|")})(?![\p{L}\p{N}]|[.:]\d)`;
    return text.replace(new RegExp(String.raw`\{\{[^{}]*\}\}|${whole}`, "gu"), (found) => {
      const [name, another] = byValue.get(found) ?? [];
      if (name === undefined) return found;
      this.isAmbiguous ||= another !== undefined;
      return placeholderOf(name);
    });
  }

  /** Flags a number, or a word from a value, that is not in the task's text: the model got it from somewhere else. */
  checked(template: string): string {
    const ofValues = new Set(wordsOf(Object.values(this.values).join(" ")).filter(({ length }) => length > 2));
    const words = wordsOf(template.replace(PLACEHOLDER, " ").replace(SECRET, " "));
    this.isChoice ||= words.some((word) => (/\d/.test(word) || ofValues.has(word)) && !this.isInTask(word));
    return template;
  }

  isInTask(text: string): boolean {
    return hasWords(this.#ownText, text) || hasWords(this.#ownText, text.replace(/s$/, ""));
  }

  typed(text: string, isFreeText: boolean): string {
    const template = this.text(text);
    this.#typed.add(fillText(text, this.values));
    // The task contains this exact text, so any value inside it is a coincidence.
    if (this.isInTask(text) && !Object.values(this.values).includes(text)) return text;
    this.isChoice ||= isFreeText && template === text && namesIn(text).length === 0 && hasWords(this.seen, text);
    return this.checked(template);
  }

  /** Puts placeholders in a URL's path and query, except in the part that the task gives literally. */
  address(url: string, known = this.values): string {
    const [site = ""] = /^(?:[a-z]+:\/\/)?[^/?#]*/i.exec(url) ?? [];
    const rest = url.slice(site.length).replace(/[^/?#&=]+(?=[/?#&]|$)/g, (part, at) => {
      if (this.#ownText.includes(url.slice(0, site.length + at + part.length).replace(/^\w+:\/\//, ""))) return part;
      const text = unescapeUrl(part.replaceAll("+", " "));
      const template = this.text(text, known);
      if (template === text && !Object.values(this.values).includes(text)) this.checked(text);
      return template === text ? part : this.checked(template);
    });
    return site + rest;
  }

  target({ targets, rows, tool, writes }: DoneStep, key: string, written: string, isField = false): string {
    if (written.startsWith("css=")) return `css=${this.checked(this.text(written.slice(4)))}`;
    const found = rows?.[key];
    const given = partsOf(written);
    // Outside a table, a position is as good a name as any text nearby.
    const isPrecise = given.row !== undefined || namesIn(written).length > 0 || (given.place && !found?.inTable);
    const target = (!holdsRef(written) && isPrecise ? written : targets?.[key]) ?? written;
    const { role, ...parts } = partsOf(target);
    // A value may happen to equal a field's label or the submit button's name. Those must not become placeholders.
    const isOwnControl =
      isField || FIELD_ROLE.test(role ?? "") || (role === "button" && writes && this.#typed.has(parts.name));
    const name = !found?.isRecord && (isOwnControl || this.isInTask(parts.name)) ? parts.name : this.text(parts.name);
    if (!isOwnControl && tool !== "browser.upload") this.checked(name);
    const cell = isPrecise || namesIn(name).length > 0 ? parts.row : this.#rowOf(found, parts);
    const row = cell && this.text(cell);
    const isNamed = namesIn(`${name} ${row}`).length > 0 || (this.isInTask(row ?? name) && !parts.place);
    this.isChoice ||= holdsRef(target) || (!isNamed && (row !== undefined || Boolean(found?.isRecord)));
    if (name === given.name && !role && !row && !parts.place) return target;
    const place = cell === parts.row ? (parts.place ?? "") : "";
    return `${[role, name && JSON.stringify(name), row && `in ${JSON.stringify(row)}`].filter(Boolean).join(" ")}${place}`;
  }

  /** A row is kept even where a search has left only one, since the next search may leave another. */
  #rowOf(found: TargetRow | undefined, { name, row }: TargetParts): string | undefined {
    const cells = found?.cells.filter((cell) => cell !== name) ?? [];
    const valueCell = cells.find((cell) => Object.values(this.values).includes(cell));
    // A link whose text is the record's name needs no row.
    if (valueCell || !found?.isRecord || (found.cells.includes(name) && !row && this.isInTask(name)))
      return valueCell ?? row;
    return (
      cells.find((cell) => this.text(cell) !== cell) ??
      cells.find((cell) => cell.length > 2 && this.isInTask(cell)) ??
      row ??
      found.label
    );
  }
}
