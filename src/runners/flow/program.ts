// A program as a flow's step. Its code stays, loops and all, and placeholders stand only in its strings.
import { type Token, tokenizer } from "acorn";
import { fillText, namesUsed, type Values } from "../../core/template.ts";
import { fillAddress, fillTarget, fillTyped } from "./fill.ts";

type ValuedToken = Token & { value?: string | { pattern: string } };

const BRANCHES = new Set(["if", "?", "&&", "||", "for", "while", "switch", "catch", "=>"]);
const TARGET_KEY = /\b(?:target|to|next)["']?\s*:\s*$/;

/** Code that does not parse gives no tokens. The syntax error is reported when it runs. */
function tokensOf(code: string): ValuedToken[] {
  try {
    return [...tokenizer(code, { ecmaVersion: "latest" })];
  } catch {
    return [];
  }
}

/** Whether it may do other things on another run. */
export function hasBranches(code: string): boolean {
  return tokensOf(code).some(({ type }) => BRANCHES.has(type.label));
}

export function usesInput(code: string): boolean {
  return tokensOf(code).some(({ type, value }) => type.label === "name" && value === "input");
}

/** The contents of the code's strings and regular expressions. */
export function literalsIn(code: string): string[] {
  return tokensOf(code).flatMap(({ type: { label }, value = "" }) =>
    ["string", "template", "regexp"].includes(label) ? (typeof value === "string" ? value : value.pattern) : [],
  );
}

export interface Literal {
  text: string;
  kind: "address" | "target" | "text";
  /** It is a piece of a template literal that has expressions in it. */
  isPiece: boolean;
}

/** The code with its strings rewritten. Each is written back as JSON, so none can become code. */
export function mapLiterals(code: string, change: (literal: Literal) => string): string {
  const tokens = tokensOf(code);
  let [result, done] = ["", 0];
  for (const [at, { type, value: text, start, end }] of tokens.entries()) {
    if (typeof text !== "string" || (type.label !== "string" && type.label !== "template")) continue;
    const [previous, next] = [tokens[at - 1]?.type.label, tokens[at + 1]?.type.label];
    if (next === ":" && (previous === "{" || previous === ",")) continue;
    const isTemplate = type.label === "template";
    const before = code.slice(Math.max(0, start - 40), isTemplate ? start - 1 : start);
    const isTarget = TARGET_KEY.test(before) || /^css=|^[a-z]+ (in )?"/.test(text);
    const kind = /^(https?:\/)?\//.test(text) ? "address" : isTarget ? "target" : "text";
    const isPiece = previous === "+" || next === "+" || (isTemplate && (previous !== "`" || next !== "`"));
    const changed = change({ text, kind, isPiece });
    if (changed === text) continue;
    result += code.slice(done, start) + (isTemplate ? `\${${JSON.stringify(changed)}}` : JSON.stringify(changed));
    done = end;
  }
  return result + code.slice(done);
}

export function fillCode(code: string, values: Values): string {
  return mapLiterals(code, ({ text, kind, isPiece }) => {
    if (namesUsed(text, values).length === 0) return text;
    if (kind === "address") return fillAddress(text, values);
    if (kind === "text") return fillTyped(text, values);
    return isPiece ? fillText(text, values, (value) => JSON.stringify(value).slice(1, -1)) : fillTarget(text, values);
  });
}
