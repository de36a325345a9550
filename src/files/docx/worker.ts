import { zipSync } from "fflate";
import mammoth from "mammoth";
import { toMarkdown } from "../html/markdown.ts";
import { FILE_LIMITS } from "../limits.ts";
import { orDamaged, serveJob } from "../unreadable.ts";
import { unzip } from "../zip.ts";

const OPTIONS = {
  // A picture is left as its description.
  convertImage: mammoth.images.imgElement(async () => ({ src: "" })),
  styleMap: ["p[style-name='Title'] => h1:fresh"],
};

/** Markdown has neither paragraphs in a cell nor checkboxes in a sentence. */
function simplify(html: string): string {
  return new HTMLRewriter()
    .on("td p, th p", { element: (paragraph) => void paragraph.append(" ").removeAndKeepContent() })
    .on("img", { element: (image) => void image.removeAttribute("src") })
    .on("input", { element: (box) => void box.replace(box.hasAttribute("checked") ? "☒" : "☐") })
    .transform(html);
}

serveJob(async (bytes: Uint8Array) => {
  const { value } = await orDamaged(() => {
    // With nothing compressed, the parser cannot be made to unpack more than the limit.
    const stored = zipSync(unzip(bytes, FILE_LIMITS.unpackedDocumentBytes), { level: 0 });
    return mammoth.convertToHtml({ buffer: Buffer.from(stored) }, OPTIONS);
  });
  return toMarkdown(simplify(value));
});
