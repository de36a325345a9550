import { extractLinks, getDocumentProxy, getMeta, getResolvedPDFJS } from "unpdf";
import { orDamaged, serveJob, Unreadable } from "../unreadable.ts";
import type { PdfContent } from "./index.ts";
import { layOut } from "./layout.ts";

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>["getPage"]>>;

/** Adobe's character maps in base64, by file name. CJK text whose font is not embedded is lost without them. */
declare const CMAPS: Record<string, string>;

/** A scan may bear a stamp or a page number as text. */
const STAMP_CHARS = 60;
const SCAN_PIXELS = 500 * 500;

class EmbeddedData {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    const base64 = CMAPS[filename];
    if (!base64) throw new Error(`${filename} is not embedded`);
    return Uint8Array.fromBase64(base64);
  }
}

/** What was entered in a form is no part of the page's text. */
async function formFields(page: Page): Promise<string[]> {
  const lines = (await page.getAnnotations()).flatMap((field) => {
    if (!field.fieldName || field.pushButton || field.hidden) return [];
    const labelOf = (value: string): string =>
      field.options?.find(({ exportValue }: { exportValue: string }) => exportValue === value)?.displayValue ?? value;
    const value = [field.fieldValue ?? []].flat().map(labelOf).join(", ");
    const isOff = (field.checkBox || field.radioButton) && (!value || value === "Off");
    return isOff || value ? `- ${field.alternativeText || field.fieldName}: ${isOff ? "not checked" : value}` : [];
  });
  return lines.length > 0 ? [`Form fields:\n${[...new Set(lines)].join("\n")}`] : [];
}

async function hasLargeImage(page: Page): Promise<boolean> {
  const { OPS } = await getResolvedPDFJS();
  const { fnArray, argsArray } = await page.getOperatorList();
  page.cleanup();
  return fnArray.some((operator, index) => {
    const [mask, width, height] = argsArray[index] ?? [];
    if (operator === OPS.paintImageMaskXObject) return mask.width * mask.height >= SCAN_PIXELS;
    return operator === OPS.paintImageXObject && width * height >= SCAN_PIXELS;
  });
}

async function describePage(page: Page): Promise<string> {
  const text = layOut((await page.getTextContent()).items.filter((item) => "str" in item));
  const content = [text.trimEnd(), ...(await formFields(page))].filter(Boolean).join("\n\n");
  if (!content) return `(Page ${page.pageNumber} has no text: it is only a picture, such as a scan, or is blank.)`;
  if (content.length > STAMP_CHARS || !(await hasLargeImage(page))) return content;
  return `${content}\n\n(The rest of page ${page.pageNumber} is a picture, such as a scan, which is not read.)`;
}

async function parse(bytes: Uint8Array): Promise<PdfContent> {
  const options = { verbosity: 0, cMapUrl: "/", cMapPacked: true, BinaryDataFactory: EmbeddedData };
  const pdf = await getDocumentProxy(bytes, options).catch((error) => {
    throw error?.name === "PasswordException" ? new Unreadable("it needs a password") : error;
  });
  const [{ links }, { info }] = await Promise.all([extractLinks(pdf), getMeta(pdf)]);
  const pages: string[] = [];
  for (let number = 1; number <= pdf.numPages; number++) pages.push(await describePage(await pdf.getPage(number)));
  return { title: String(info.Title ?? ""), pages, links: links.flat() };
}

serveJob((bytes: Uint8Array) => orDamaged(() => parse(bytes)));
