import type { Protocol } from "puppeteer-core";
import { ErrandError } from "../../core/error.ts";
import type { PageResult } from "../../core/page.ts";
import { dialogText } from "../../core/page-text.ts";

/** The document that a call was meant for has been replaced or removed. */
export class DocumentGone extends ErrandError {
  constructor() {
    super("failed", "The page changed while the action was under way. Look at it again with browser.snapshot.");
  }
}

/** A dialog waits for an answer, and until then the page does nothing. */
export class DialogOpen extends ErrandError {
  constructor(dialog: NonNullable<PageResult["dialog"]>) {
    super("failed", dialogText(dialog));
  }
}

/** A failure that the caller can only mend by seeing the page as it is now, so the snapshot is added to it. */
export class NeedsSnapshot extends ErrandError {
  constructor(message: string) {
    super("failed", message);
  }
}

/** The element is no longer in its page. */
export class TargetGone extends NeedsSnapshot {}

/** For `catch`: lets a call to a document that has gone count as done. */
export function unlessGone(error: unknown): undefined {
  if (!(error instanceof DocumentGone)) throw error;
}

export function thrownText({ exception, text }: Protocol.Runtime.ExceptionDetails): string {
  return exception?.description?.split("\n")[0] ?? String(exception?.value ?? text);
}

export const HOW_TO_AUTHENTICATE = "To log in, add an entry with http_user, value and domains to ERRAND_SECRETS_FILE";

const NETWORK_CAUSES: [RegExp, string][] = [
  [/CERT_DATE/, "its TLS certificate has expired, or is not valid yet"],
  [/CERT_COMMON_NAME/, "its TLS certificate is for another name"],
  [/CERT_AUTHORITY/, "its TLS certificate is not trusted; a private authority can be added with ERRAND_BROWSER_CA"],
  [/CERT_/, "its TLS certificate is not trusted"],
  [/SSL_/, "the TLS handshake failed; the server may speak plain http"],
  [/TOO_MANY_REDIRECTS/, "it redirects without end"],
  [/EMPTY_RESPONSE|CONNECTION_(CLOSED|RESET)/, "the server closed the connection without an answer"],
  [/CACHE_MISS/, "it was the answer to a form, which is not sent again"],
  [/UNSAFE_PORT/, "Chromium refuses that port"],
  [/INVALID_AUTH/, `it asks for HTTP authentication (HTTP 401). ${HOW_TO_AUTHENTICATE}`],
];

export function loadFailure(url: string, errorText: string): ErrandError {
  const cause = NETWORK_CAUSES.find(([pattern]) => pattern.test(errorText))?.[1] ?? "the request failed";
  return new ErrandError("failed", `Could not load ${url}: ${cause} (${errorText}).`);
}
