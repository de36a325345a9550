import { extractLinks, extractText, getDocumentProxy, getMeta } from "unpdf";
import type { PdfContent } from "./pdf.ts";

async function parse(bytes: Uint8Array): Promise<PdfContent> {
  const pdf = await getDocumentProxy(bytes, { verbosity: 0 });
  const [{ text }, { links }, { info }] = await Promise.all([extractText(pdf), extractLinks(pdf), getMeta(pdf)]);
  return { title: String(info.Title ?? ""), pages: text, links: links.flat() };
}

addEventListener("message", ({ data }: MessageEvent<ArrayBuffer>) =>
  parse(new Uint8Array(data)).then(
    (result) => postMessage({ result }),
    (error) => {
      const locked = error?.name === "PasswordException";
      postMessage({ problem: locked ? "it needs a password" : `it is damaged or is no PDF (${error?.message})` });
    },
  ),
);
