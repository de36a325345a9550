import { type Unzipped, unzipSync } from "fflate";
import { inMiB } from "./limits.ts";
import { Unreadable } from "./unreadable.ts";

const MEDIA = /[/\\](media|embeddings|fonts)[/\\]|^Pictures\//i;

/** An archive's entries, with its media emptied. An entry that understates its size is cut at what it stated. */
export function unzip(archive: Uint8Array, maxBytes: number): Unzipped {
  const media: Unzipped = {};
  let total = 0;
  // The first pass only adds up the sizes, so that a refusal unpacks nothing.
  unzipSync(archive, {
    filter({ name, size, originalSize }) {
      if (MEDIA.test(name)) media[name] = new Uint8Array();
      else total += Math.max(size, originalSize);
      return false;
    },
  });
  if (total > maxBytes) throw new Unreadable(`it unpacks to over ${inMiB(maxBytes)}`);
  return { ...unzipSync(archive, { filter: ({ name }) => !MEDIA.test(name) }), ...media };
}
