import { FORMS, type Form } from "./forms.ts";

addEventListener("message", ({ data: { html, form } }: MessageEvent<{ html: string; form: Form }>) =>
  postMessage({ result: FORMS[form](html) }),
);
