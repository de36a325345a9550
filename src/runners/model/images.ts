import type { FilePart } from "../../core/message.ts";
import type { RunContext } from "../../core/tool.ts";
import type { Image } from "./round.ts";

/** A file that is labelled as nothing in particular may be an image too. */
const MAY_BE_IMAGE = /^(image\/(?!svg)|application\/octet-stream)/;
const PORTABLE_FORMATS = ["png", "jpeg", "gif", "webp"];
/** Anthropic's limits, the lowest, are 5 MiB of base64 and 8,000 pixels a side. */
const MAX_BYTES = 3_750_000;
const MAX_SIDE = 8000;
const REDUCED_SIDE = 2000;
const MAX_PIXELS = 64_000_000;
const MAX_IMAGES = 4;

/** The first few images, each with the type that its bytes have, and scaled down if no provider would take it. */
export async function imagesAmong(files: readonly FilePart[], ctx: RunContext): Promise<Image[]> {
  const images: Image[] = [];
  for (const { filename, mediaType } of files) {
    if (images.length === MAX_IMAGES) break;
    if (!MAY_BE_IMAGE.test(mediaType)) continue;
    try {
      images.push(await readImage(ctx.workspace.pathOf(filename)));
    } catch (error) {
      if (!String(Object(error).code).startsWith("ERR_IMAGE")) throw error;
      if (mediaType.startsWith("image/"))
        ctx.progress(`${filename} is not shown to the model: it cannot be read as an image.`);
    }
  }
  return images;
}

async function readImage(path: string): Promise<Image> {
  const file = Bun.file(path);
  const image = new Bun.Image(path, { maxPixels: MAX_PIXELS });
  const { format, width, height } = await image.metadata();
  if (PORTABLE_FORMATS.includes(format) && file.size <= MAX_BYTES && Math.max(width, height) <= MAX_SIDE) {
    return { mediaType: `image/${format}`, base64: (await file.bytes()).toBase64() };
  }
  const reduced = image.resize(REDUCED_SIDE, REDUCED_SIDE, { fit: "inside", withoutEnlargement: true });
  return { mediaType: "image/jpeg", base64: await reduced.jpeg().toBase64() };
}
