import { extractLinks, extractText, getDocumentProxy, getMeta } from "unpdf";
import type { PdfContent, PdfReply } from "./pdf.ts";

async function parse(bytes: Uint8Array): Promise<PdfContent> {
  const pdf = await getDocumentProxy(bytes, { verbosity: 0 });
  const [{ text }, { links }, { info }] = await Promise.all([extractText(pdf), extractLinks(pdf), getMeta(pdf)]);
  return { title: String(info.Title ?? ""), pages: text, links: links.flat() };
}

addEventListener("message", async ({ data }: MessageEvent<Uint8Array>) => {
  const reply: PdfReply = await parse(data).catch((error) => ({
    problem:
      error?.name === "PasswordException" ? "it needs a password" : `it is damaged or is no PDF (${error?.message})`,
  }));
  postMessage(reply);
});
