export interface Parameter {
  name: string;
  /** The field that it is typed into. */
  label: string;
  recorded: string;
}

/** How a value is written where it stands, so that it stays text there. */
export type Escaping = "none" | "quoted" | "url" | "css";

/** A string that has parameters in it. */
export class Template {
  constructor(readonly pieces: (string | { parameter: Parameter; escaping: Escaping })[]) {}

  get hasParameters(): boolean {
    return this.pieces.some((piece) => typeof piece !== "string");
  }
}

const SPELLINGS: Record<Escaping, (value: string) => string[]> = {
  none: (value) => [value],
  css: (value) => [value],
  quoted: (value) => [JSON.stringify(value).slice(1, -1)],
  url: (value) => [value, encodeURIComponent(value.toWellFormed()), String(new URLSearchParams({ v: value })).slice(2)],
};

/** Puts parameters where their recorded values stand as whole words. Of two with one value, the later is meant. */
export function textTemplate(text: string, parameters: readonly Parameter[], escaping: Escaping = "none"): Template {
  const bySpelling = new Map(parameters.flatMap((it) => SPELLINGS[escaping](it.recorded).map((text) => [text, it])));
  if (bySpelling.size === 0) return new Template([text]);
  const any = [...bySpelling.keys()].sort((a, b) => b.length - a.length).map(RegExp.escape);
  const start = String.raw`(?:(?<![\p{L}\p{N}]|\d[.:]|%[\dA-F]?)|(?<=%[\dA-F]{2}))`;
  const whole = new RegExp(String.raw`${start}(${any.join("|")})(?![\p{L}\p{N}]|[.:]\d)`, "u");
  const pieces = text.split(whole);
  return new Template(pieces.map((it, at) => (at % 2 ? { parameter: bySpelling.get(it) as Parameter, escaping } : it)));
}

/** The site stays as it was, so that no argument can lead the flow to another. */
export function addressTemplate(url: string, parameters: readonly Parameter[]): Template {
  const [site = ""] = /^(?:[a-z]+:\/\/)?[^/?#]*/i.exec(url) ?? [];
  return new Template([site, ...textTemplate(url.slice(site.length), parameters, "url").pieces]);
}

/** Only names and rows' texts vary: never a role or a position. */
export function targetTemplate(target: string, parameters: readonly Parameter[]): Template {
  if (target.startsWith("css="))
    return new Template(["css=", ...textTemplate(target.slice(4), parameters, "css").pieces]);
  const parts = (target.includes('"') ? target : JSON.stringify(target)).split(/("(?:[^"\\]|\\.)*")/);
  const template = new Template(
    parts.flatMap((it, at) => (at % 2 ? textTemplate(it, parameters, "quoted").pieces : it)),
  );
  return template.hasParameters ? template : new Template([target]);
}
