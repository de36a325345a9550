import type { CDPSession } from "puppeteer-core";

const EXPIRED = /;\s*(max-age=0|expires=[^;]*1970)/i;

/**
 * Counts the pages that may show a message which the server kept in the login's session. A form's own answer does not,
 * nor does a page whose message came in a cookie, which the redirect to it set and the page then removed.
 */
export function countSharedPageLoads(cdp: CDPSession, add: (count: number) => void): void {
  let counted: string | undefined;
  let redirect: { requestId: string; cookies: string[] } | undefined;
  cdp.on("Network.requestWillBeSent", ({ type, request, requestId }) => {
    if (type !== "Document" || request.method !== "GET" || requestId === counted) return;
    counted = requestId;
    add(1);
  });
  cdp.on("Network.responseReceivedExtraInfo", ({ requestId, statusCode, headers }) => {
    const lines = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])).get(
      "set-cookie",
    );
    const names = (expired: boolean): string[] =>
      (lines?.split("\n") ?? []).flatMap((line) => (EXPIRED.test(line) === expired ? line.split("=", 1) : []));
    if (statusCode >= 300 && statusCode < 400 && statusCode !== 304) redirect = { requestId, cookies: names(false) };
    else if (redirect?.requestId === requestId && names(true).some((name) => redirect?.cookies.includes(name))) add(-1);
  });
}
