import { Unreadable } from "./unreadable.ts";

const BYTE_ORDER_MARKS: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be", efbb: "utf-8" };

/** As in a browser, a byte order mark counts before the declared encoding. Nothing is guessed. */
export function encodingOf(start: Uint8Array, declared = "utf-8"): string {
  return BYTE_ORDER_MARKS[start.subarray(0, 2).toHex()] ?? declared;
}

export function decodeText(bytes: Uint8Array, encoding: string): string {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    if (error instanceof RangeError) throw new Unreadable(`${JSON.stringify(encoding)} is not a known encoding`);
    throw new Unreadable(
      `it is not ${encoding.toUpperCase()} text. Save it as UTF-8, or give files.read or files.rows its encoding, ` +
        'such as "windows-1252" (from Excel in Western Europe and the Americas) or "shift_jis"',
    );
  }
}
