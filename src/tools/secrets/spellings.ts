const ENTITIES: Record<string, string> = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", " ": "nbsp" };
/** What a page may put between the characters of a value when it formats or wraps it. */
const GAP = String.raw`(?:[\s*\-\u00ad\u200b]|%20|\+){0,2}`;
/** Below this, a value is masked only as a whole word, or it would be found inside refs and numbers. */
const DISTINCTIVE = 6;
/** A start of this length is taken for the value, with no sign that it was cut. */
const UNMISTAKABLE = 12;
/** Longer values are matched in pieces, which keeps each pattern small. */
const PIECE = 64;

/** Patterns for the ways that a page, a URL or a tool may show a value. */
export function spellingsOf(value: string): RegExp[] {
  // A run of backslashes is one unit, as escaping makes it longer and leaves no telling which is which.
  const chars = value.trim().replace(/\s+/g, " ").match(/\\+|./gsu) ?? [];
  const spelled = chars.map(charPattern);
  if (chars.length < DISTINCTIVE) {
    return [pattern(String.raw`(?<=^|[^a-z\d]|%[\da-f]{2}|\\n)${spelled.join("")}(?![a-z\d])`)];
  }
  const pieces = Array.from({ length: Math.ceil(chars.length / PIECE) }, (_, index) => {
    const end = Math.min((index + 1) * PIECE, chars.length);
    const start = Math.max(0, end - PIECE);
    // Between two marks a gap could match either of them, and a near miss would take exponential time.
    const gapBefore = (at: number): string =>
      at > start && /[\p{L}\p{N}]/u.test(`${chars[at - 1]}${chars[at]}`) ? GAP : "";
    return spelled
      .slice(start, end)
      .map((source, at) => gapBefore(start + at) + source)
      .join("");
  });
  const bytes = Buffer.from(value);
  return [
    ...pieces,
    ...partPatterns(spelled),
    ...slugPatterns(value),
    bytes.toString("hex"),
    ...base64Patterns(bytes),
  ].map(pattern);
}

/**
 * A value that was cut short, by an ellipsis or a field's length limit. Only a fixed part is compared, and what
 * follows is masked whatever it is: otherwise a page could test guesses a letter at a time.
 */
function partPatterns(spelled: string[]): string[] {
  const rest = `[^\\n…]{0,${spelled.length - DISTINCTIVE}}?`;
  const beyondStart = spelled.length - UNMISTAKABLE;
  return [
    String.raw`${spelled.slice(0, DISTINCTIVE).join("")}${rest}(?=…|\.\.\.)`,
    `(?<=…)${rest}${spelled.slice(-DISTINCTIVE).join("")}`,
    ...(beyondStart > 0 ? [String.raw`${spelled.slice(0, UNMISTAKABLE).join("")}[^\s…]{0,${beyondStart}}`] : []),
  ];
}

/** File names and URL slugs keep a value's words, and drop or replace all between them. */
function slugPatterns(value: string): string[] {
  return [value, value.normalize("NFKD").replace(/\p{M}/gu, "")].flatMap((form) => {
    const words = form.match(/[a-z\d]+/gi) ?? [];
    return words.length > 1 && words.join("").length >= 8 ? words.join(String.raw`[^a-z\d\n]{0,8}`) : [];
  });
}

function pattern(source: string): RegExp {
  return new RegExp(source, "gi");
}

function charPattern(char: string): string {
  if (char.startsWith("\\"))
    return String.raw`(?:${encodingsOf("\\").join("|")}|\\){${char.length},${char.length * 4}}`;
  const variants = new Set([
    char,
    char.toLowerCase(),
    char.toUpperCase(),
    char.normalize("NFD"),
    char.normalize("NFC"),
  ]);
  const encoded = [...variants].flatMap(encodingsOf);
  if (ENTITIES[char]) encoded.push(`&(?:amp;)?${ENTITIES[char]};`);
  if (char === " ") return String.raw`(?:${encoded.join("|")}|\s|\+|%0[9ad]|\\[nrt]){1,16}`;
  // Each form appears once, or a near miss would be tried in exponentially many ways.
  const letters = [...variants].filter(
    (form, at, all) => !all.slice(0, at).some((other) => pattern(`^${RegExp.escape(other)}$`).test(form)),
  );
  // JSON and Markdown put a backslash before punctuation.
  const backslashes = /[!-/:-@[-`{-~]/.test(char) ? String.raw`\\{0,3}` : "";
  return `(?:${[...new Set(encoded)].join("|")}|${backslashes}(?:${letters.map(RegExp.escape).join("|")}))`;
}

/** In a URL, in HTML, in JSON, and as `escape()` or a page in Windows-1252 writes it. */
function encodingsOf(char: string): string[] {
  const hex = (unit: number, width: number): string => unit.toString(16).padStart(width, "0");
  const code = char.codePointAt(0) ?? 0;
  const units = char.split("").map((unit) => hex(unit.charCodeAt(0), 4));
  return [
    [...Buffer.from(char)].map((byte) => `%(?:25){0,3}${hex(byte, 2)}`).join(""),
    ...([...char].length === 1 ? [`&#0{0,4}${code};`, `&#x0{0,4}${hex(code, 1)};`] : []),
    units.map((unit) => String.raw`[\\%]u${unit}`).join(""),
    ...(code > 127 && code < 256 ? [`%${hex(code, 2)}`] : []),
  ];
}

/** Inside longer data a value may start at any of three offsets. Only the characters that it alone decides are matched. */
function base64Patterns(bytes: Buffer): string[] {
  return [0, 1, 2].map((offset) => {
    const encoded = Buffer.concat([Buffer.alloc(offset), bytes]).toString("base64");
    const core = encoded.slice(Math.ceil((offset * 4) / 3), Math.floor(((offset + bytes.length) * 4) / 3));
    return core.replace(/[+/]/g, (char) => (char === "+" ? "(?:[+ -]|%2b)" : String.raw`(?:\\?/|_|%2f)`));
  });
}
