import { SaxesParser } from "saxes";

const CHUNK_BYTES = 2 ** 20;

export type Attributes = Record<string, string | undefined>;

/** Tags are named without their namespace prefix. */
export interface XmlHandlers {
  open(tag: string, attributes: Attributes): void;
  text?(text: string): void;
  close?(tag: string): void;
}

/** Reads XML as a stream, since the tree of a sheet takes some twenty times its size. */
export function readXml(bytes: Uint8Array | undefined, { open, text, close }: XmlHandlers): void {
  if (!bytes) return;
  const parser = new SaxesParser({ position: false, xmlns: false });
  const localName = (name: string): string => name.slice(name.indexOf(":") + 1);
  parser.on("opentag", ({ name, attributes }) => open(localName(name), attributes));
  parser.on("closetag", ({ name }) => close?.(localName(name)));
  if (text) for (const event of ["text", "cdata"] as const) parser.on(event, text);
  const decoder = new TextDecoder();
  for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
    parser.write(decoder.decode(bytes.subarray(at, at + CHUNK_BYTES), { stream: true }));
    // The collector does not see the size of what the parser leaves behind, and would let it double the memory.
    Bun.gc(at > 0 && at % (32 * CHUNK_BYTES) === 0);
  }
  parser.close();
}

/** The attributes of every element, by its tag. For the small parts of a file. */
export function elementsOf(bytes: Uint8Array | undefined): (tag: string) => Attributes[] {
  const found = new Map<string, Attributes[]>();
  readXml(bytes, { open: (tag, attributes) => void found.getOrInsert(tag, []).push(attributes) });
  return (tag) => found.get(tag) ?? [];
}
