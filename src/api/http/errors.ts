import type { ErrandError, ErrorKind } from "../../core/error.ts";

export const HTTP_STATUS: Record<ErrorKind, number> = {
  invalid: 400,
  unauthenticated: 401,
  forbidden: 403,
  "not-found": 404,
  "not-cancelable": 409,
  unsupported: 409,
  "unsupported-version": 400,
  "unsupported-media": 415,
  "too-large": 413,
  busy: 429,
  unavailable: 503,
  timeout: 504,
  canceled: 409,
  rejected: 422,
  failed: 422,
  internal: 500,
};

/** The headers that go with an error, whichever shape its body has. */
export function errorHeaders({ kind, retryAfterSecs }: ErrandError): Record<string, string> {
  return {
    ...(retryAfterSecs !== undefined && { "retry-after": String(retryAfterSecs) }),
    ...(kind === "unauthenticated" && { "www-authenticate": 'Bearer realm="errand"' }),
  };
}

/** The plain shape. A2A, OpenAI and Anthropic clients all find `error.message` in it. */
export function errorResponse(error: ErrandError): Response {
  const { kind, message, field } = error;
  const code = HTTP_STATUS[kind];
  const status = kind.toUpperCase().replace("-", "_");
  return Response.json({ error: { code, status, message, field } }, { status: code, headers: errorHeaders(error) });
}
