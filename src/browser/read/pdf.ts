export { type PdfContent, parsePdf } from "../../files/pdf/index.ts";
