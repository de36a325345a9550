// Reads a Protocol Buffers message without its schema, so that a caller can see what it is asked to approve.
import { isUtf8 } from "node:buffer";
import { BinaryReader, WireType } from "@bufbuild/protobuf/wire";

type Fields = [name: string, value: string][];

const MAX_DEPTH = 8;

export function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !/[^\P{Cc}\t\r\n]|^\n/u.test(bytes.toString());
}

/** Fields are named by their numbers, as in `11.2[1].6`. Gives nothing if the bytes are no such message. */
export function protobufFields(bytes: Buffer, path = "", depth = 0): Fields | undefined {
  const reader = new BinaryReader(bytes);
  const counts = new Map<number, number>();
  const fields: Fields = [];
  try {
    while (reader.pos < reader.len) {
      const [number, type] = reader.tag();
      const earlier = counts.get(number) ?? 0;
      counts.set(number, earlier + 1);
      const name = `${path}${number}${earlier ? `[${earlier}]` : ""}`;
      if (type === WireType.Varint) fields.push([name, String(reader.int64())]);
      else if (type === WireType.Bit64) fields.push([name, String(reader.double())]);
      else if (type === WireType.Bit32) fields.push([name, String(reader.float())]);
      else if (type !== WireType.LengthDelimited) return undefined;
      else {
        const inner = Buffer.from(reader.bytes());
        const nested = !isText(inner) && depth < MAX_DEPTH && protobufFields(inner, `${name}.`, depth + 1);
        fields.push(...(nested || ([[name, inner.toString()]] satisfies Fields)));
      }
    }
    return fields;
  } catch {
    return undefined;
  }
}
