import type { CDPSession } from "puppeteer-core";
import { within } from "../../core/time.ts";
import type { Interceptor } from "./interceptor.ts";

const CHUNK_BYTES = 4 * 2 ** 20;
/** For a copy's images and styles. */
const LOAD_TIMEOUT_MS = 10_000;

export async function printToPdf(cdp: CDPSession): Promise<Blob> {
  const options = { printBackground: true, preferCSSPageSize: true, generateTaggedPDF: false };
  const { stream: handle = "" } = await cdp.send("Page.printToPDF", { ...options, transferMode: "ReturnAsStream" });
  const chunks: Buffer<ArrayBuffer>[] = [];
  for (let done = false; !done; ) {
    const { data, base64Encoded, eof } = await cdp.send("IO.read", { handle, size: CHUNK_BYTES });
    chunks.push(Buffer.from(data, base64Encoded ? "base64" : "utf8"));
    done = eof;
  }
  await cdp.send("IO.close", { handle });
  return new Blob(chunks);
}

/** Prints a copy of a page, shown in an unused page at its own origin so that its images and styles load as they did. */
export async function printCopy(
  { cdp, interceptor }: { cdp: CDPSession; interceptor: Interceptor },
  html: string,
  origin: string,
): Promise<Blob> {
  const responseHeaders = [
    { name: "Content-Type", value: "text/html; charset=utf-8" },
    { name: "Content-Security-Policy", value: "script-src 'none'; object-src 'none'; frame-src 'none'" },
  ];
  const body = Buffer.from(html).toBase64();
  await Promise.all([
    cdp.send("Page.enable"),
    cdp.send("Network.enable"),
    cdp.send("Network.setBypassServiceWorker", { bypass: true }),
    interceptor.handleDocuments({
      stage: "Request",
      handle: ({ requestId }) =>
        cdp.send("Fetch.fulfillRequest", { requestId, responseCode: 200, responseHeaders, body }),
    }),
  ]);
  await cdp.send("Page.navigate", { url: /^https?:/.test(origin) ? origin : "http://print.invalid" });
  const loaded = `document.readyState === "complete" || new Promise((done) => addEventListener("load", done))`;
  await within(LOAD_TIMEOUT_MS, cdp.send("Runtime.evaluate", { expression: loaded, awaitPromise: true }));
  return await printToPdf(cdp);
}
