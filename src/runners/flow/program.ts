// A program as a flow's step: its code stays, loops and all.
import type { Step } from "../../core/event.ts";
import { TARGET_ARGS } from "../../core/targets.ts";
import { expressionOf } from "./source.ts";
import { addressTemplate, type Parameter, targetTemplate, textTemplate } from "./template.ts";

/** Comments and template literals are matched only so that a quote in one starts nothing. */
const TOKEN = /\/\/.*|\/\*[\s\S]*?\*\/|`(?:[^`\\]|\\[\s\S])*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/g;

/** The value of a string literal whose only escapes are quotes. */
function literalValue(token: string): string | undefined {
  return /^["'`]/.test(token) && !/\\[^"']|\$\{/.test(token) ? token.slice(1, -1).replaceAll("\\", "") : undefined;
}

export function literalsIn(code: string): Set<string> {
  return new Set(code.match(TOKEN)?.flatMap((token) => literalValue(token) ?? []));
}

/**
 * The code with its refs made names, and its recorded values read from `input`. Arguments reach it as data,
 * so none can become code.
 */
export function replayableCode(code: string, calls: readonly Step[], parameters: readonly Parameter[]): string {
  const names = new Map(
    calls.flatMap(({ args, targets }) =>
      TARGET_ARGS.flatMap((key) => {
        const given = String((args as Record<string, unknown>)[key]);
        return targets?.[key] && /\be\d+\b/.test(given) ? [[given, targets[key]] as const] : [];
      }),
    ),
  );
  const input = /\binput\b/.test(code.replace(TOKEN, "")) ? "globalThis.input" : "input";
  return code.replace(TOKEN, (token: string, at: number) => {
    const literal = literalValue(token);
    const isKey = /^\s*:/.test(code.slice(at + token.length)) && /[{,]\s*$/.test(code.slice(Math.max(0, at - 80), at));
    if (literal === undefined || isKey) return token;
    const text = names.get(literal) ?? literal;
    const templateOf = /^https?:/.test(text) ? addressTemplate : /^css=|"/.test(text) ? targetTemplate : textTemplate;
    const template = templateOf(text, parameters);
    return template.hasParameters || text !== literal ? expressionOf(template, input) : token;
  });
}
