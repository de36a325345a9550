import { FORMATS, type Format } from "./formats.ts";

addEventListener("message", ({ data: { html, format } }: MessageEvent<{ html: string; format: Format }>) =>
  postMessage({ result: FORMATS[format](html) }),
);
