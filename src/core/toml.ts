import { messageOf } from "./error.ts";

function parses(text: string): boolean {
  try {
    return Boolean(Bun.TOML.parse(text));
  } catch {
    return false;
  }
}

/** The parser gives no position, so the line at fault is the one after the longest start of the text that parses. */
export function parseToml(text: string, refuse: (line: number, problem: string) => never): object {
  try {
    return Bun.TOML.parse(text);
  } catch (error) {
    const lastGood = text.split("\n").findLastIndex((_, at, lines) => parses(`${lines.slice(0, at + 1).join("\n")}\n`));
    // What the parser quotes may be a token.
    return refuse(lastGood + 2, messageOf(error).replace(/^TOML Parse error: |: ".*"$/gs, ""));
  }
}
