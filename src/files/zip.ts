import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { inMiB } from "./limits.ts";
import { Unreadable } from "./unreadable.ts";

const MEDIA = /[/\\](media|embeddings|fonts)[/\\]|^Pictures\//i;

/**
 * The same archive with nothing compressed and its media emptied, so that no parser can be made to unpack more than
 * `maxBytes`. An entry that understates its size is cut at what it stated.
 */
export function unpackedZip(
  archive: Uint8Array,
  maxBytes: number,
  edits: Record<string, (text: string) => string> = {},
): Uint8Array {
  const media: Record<string, Uint8Array> = {};
  let total = 0;
  const entries = unzipSync(archive, {
    filter({ name, size, originalSize }) {
      if (MEDIA.test(name)) {
        media[name] = new Uint8Array();
        return false;
      }
      total += Math.max(size, originalSize);
      if (total > maxBytes) throw new Unreadable(`it unpacks to over ${inMiB(maxBytes)}`);
      return true;
    },
  });
  for (const [name, edit] of Object.entries(edits)) {
    if (entries[name]) entries[name] = strToU8(edit(strFromU8(entries[name])));
  }
  return zipSync({ ...entries, ...media }, { level: 0 });
}
