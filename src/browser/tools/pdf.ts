import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import type { ToolContext } from "../../core/tool.ts";
import { parsePdf } from "../../files/pdf/index.ts";
import { printToPdf } from "../host/print.ts";
import { capturePage, saveCapture } from "../read/capture.ts";
import { browserTool } from "./define.ts";
import { pageResult } from "./report.ts";

export const pdfTool = browserTool("pdf", {
  description: "Save the page as a PDF.",
  args: { name: Type.Optional(Type.String()) },
  needs: "browse",
  readOnly: true,
  traits: { replayable: true, anyPage: true },
  async handler({ name = "page" }, ctx) {
    const content = await capturePage(ctx, ({ cdp }) => printToPdf(cdp));
    if (ctx.secrets.list.length > 0) await refuseIfSecretShows(content, ctx);
    return pageResult(ctx, { summary: await saveCapture(ctx, name, "pdf", content) });
  },
});

/** Print styles and print handlers can show what the screen did not, and a PDF also keeps a title and links. */
async function refuseIfSecretShows(pdf: Blob, { secrets, signal }: ToolContext): Promise<void> {
  const { title, pages, links } = await parsePdf(pdf, "The printed page", signal);
  const text = [title, ...pages, ...links].join("\n");
  if ([text, text.replaceAll("\n", ""), text.replaceAll("\n", " ")].every((form) => secrets.mask(form) === form))
    return;
  throw new ErrandError(
    "failed",
    "The printed page would hold a secret, so it was not saved. Take a screenshot instead.",
  );
}
