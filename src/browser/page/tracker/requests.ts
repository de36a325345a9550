// What the tracker in the page and the tab outside it both know of requests.

/**
 * The names of the functions that send an action's requests. DevTools gives a request's top stack frame, and so
 * tells them from the page's own, even if the document is gone a moment later.
 */
export const SENDER = { action: "errandAction", input: "errandInput", keepalive: "errandKeepalive" } as const;

export const READ_METHOD = /^(GET|HEAD|OPTIONS|PROPFIND|REPORT|SEARCH|QUERY)$/i;

/** Where pages post usage data. Everyday words count only near the root: `/orders/7/tracking` is a real write. */
export const ANALYTICS = new RegExp(
  [
    String.raw`(?:^|/)(analytics|telemetry|beacon|rum|pageview|heartbeat|csp-report|matomo|piwik|(?:client|js)[-_]?(?:error|log))s?(?:\.\w+)?/?(?:[?#]|$)`,
    String.raw`^(?:(?:https?:)?//[^/]+)?/?(?:(?:api|v\d|\w)/)*_*(collect|track|tracking|metrics|stats|logs?|ping|event)/?(?:[?#]|$)`,
    String.raw`/(analytics|telemetry|tracking|insights|ingest)/(?:v\d/)?(?:events?|e|batch|collect|track|log|hit|view|click|vitals)/?(?:[?#]|$)`,
    "/(cdn-cgi)/|[?&](sentry)_key=",
  ].join("|"),
  "i",
);
