const isLower = (code: number): boolean => code >= 97 && code <= 122;
const isUpper = (code: number): boolean => code >= 65 && code <= 90;
const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const isWord = (code: number): boolean => isLower(code) || isUpper(code) || isDigit(code);
const isMark = (code: number): boolean => code > 32 && code < 128 && !isWord(code);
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

const ENGLISH = /\b(?:the|of|and|to|is|for|with|you|that|or|be|by|this|are)\b/;

/** An estimate of a line's tokens that errs high. A real tokenizer would cost more than the snapshot. */
export function tokensOf(line: string): number {
  // English words are mostly one token, however long. A line break joins the punctuation before it.
  const perLetter = ENGLISH.test(line) ? 0.06 : 0.2;
  let tokens = /[^\w\s]$/.test(line) ? 0.2 : 1;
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
      const afterWord = isWord(line.charCodeAt(start - 1));
      tokens +=
        sameWord === isUpper || afterWord
          ? Math.max(1, length * 0.6)
          : 1 + Math.max(0, length - 4) * perLetter + clusters * perLetter * 3;
    } else if (isDigit(code)) {
      while (isDigit(line.charCodeAt(at))) at++;
      tokens += Math.ceil((at - start) / 3) + Number(line[start - 1] === " ");
    } else if (code === 32) tokens += line[at] === " " ? 0.25 : 0;
    else if (code < 128) tokens += isMark(line.charCodeAt(start - 1)) ? 0.45 : 1;
    else tokens += SCRIPTS.find(([end]) => code < end)?.[1] ?? 2;
  }
  return Math.ceil(tokens);
}

/** The first of these that fit in a budget together. */
export function fitting<T>(items: Iterable<T>, budget: number, sizeOf: (item: T) => number): T[] {
  const kept: T[] = [];
  let left = budget;
  for (const item of items) {
    left -= sizeOf(item);
    if (left < 0) break;
    kept.push(item);
  }
  return kept;
}
