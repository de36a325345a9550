const isLower = (code: number): boolean => code >= 97 && code <= 122;
const isUpper = (code: number): boolean => code >= 65 && code <= 90;
const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const isVowel = (code: number): boolean => ((0x1104111 >> ((code | 32) - 97)) & 1) === 1;

/** Tokens for a character, by the code at which its range ends. Rare scripts take a token for each byte. */
const SCRIPTS = [
  [0x250, 1.3],
  [0x370, 2],
  [0x700, 0.45],
  [0x900, 2],
  [0xe80, 0.6],
  [0x1e00, 3],
  [0x2070, 1],
  [0x3000, 2.2],
  [0x3100, 0.9],
  [0x4e00, 3],
  [0xd800, 1],
] as const;

/** An estimate of a line's tokens that errs high. A real tokenizer would cost more than the snapshot. */
export function tokensOf(line: string): number {
  let tokens = 1;
  let at = 0;
  while (at < line.length) {
    const start = at;
    const code = line.charCodeAt(at++);
    if (isLower(code) || isUpper(code)) {
      let consonants = Number(!isVowel(code));
      let clusters = 0;
      const sameWord = isUpper(code) && isUpper(line.charCodeAt(at)) ? isUpper : isLower;
      for (; sameWord(line.charCodeAt(at)); at++) {
        consonants = isVowel(line.charCodeAt(at)) ? 0 : consonants + 1;
        if (consonants > 2) clusters++;
      }
      // Words are mostly one token. Long ones, capitals and letters that make no word are several.
      const length = at - start;
      const afterWord = start > 0 && /\w/.test(line[start - 1] as string);
      tokens +=
        sameWord === isUpper || afterWord
          ? Math.max(1, length * 0.6)
          : 1 + Math.max(0, length - 4) * 0.2 + clusters * 0.6;
    } else if (isDigit(code)) {
      while (isDigit(line.charCodeAt(at))) at++;
      tokens += Math.ceil((at - start) / 3) + Number(line[start - 1] === " ");
    } else if (code === 32) tokens += line[at] === " " ? 0.25 : 0;
    else if (code < 128) tokens += /[^\w\s]/.test(line[start - 1] ?? "") ? 0.6 : 1;
    else tokens += SCRIPTS.find(([end]) => code < end)?.[1] ?? 2;
  }
  return Math.ceil(tokens);
}

/** The first of these lines that fit in a budget together. */
export function fitting(lines: Iterable<string>, budget: number): string[] {
  const kept: string[] = [];
  let left = budget;
  for (const line of lines) {
    left -= tokensOf(line);
    if (left < 0) break;
    kept.push(line);
  }
  return kept;
}

export function clip(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars).toWellFormed()}…` : text;
}
