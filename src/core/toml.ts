function tryParse(text: string): object | undefined {
  try {
    return Bun.TOML.parse(text);
  } catch {
    return undefined;
  }
}

/** The parser's own message has no position and may quote a secret, so a mistake is told by its line alone. */
export function parseToml(text: string, refuse: (line: number) => never): object {
  const parses = (_: string, at: number, lines: string[]): unknown =>
    tryParse(`${lines.slice(0, at + 1).join("\n")}\n`);
  return tryParse(text) ?? refuse(text.split("\n").findLastIndex(parses) + 2);
}
