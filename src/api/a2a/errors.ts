import type { ErrandError, ErrorKind } from "../../core/error.ts";

interface Codes {
  jsonRpc: number;
  http: number;
  /** The name of the google.rpc code. */
  status: string;
  /** Only the protocol's own errors have one. */
  reason?: string;
}

const SERVER_ERROR = -32000;

/** §5.4. The 415 is for a request's Content-Type, since parts of any media type are taken. */
export const CODES: Record<ErrorKind, Codes> = {
  "not-found": { jsonRpc: -32001, http: 404, status: "NOT_FOUND", reason: "TASK_NOT_FOUND" },
  "not-cancelable": { jsonRpc: -32002, http: 400, status: "FAILED_PRECONDITION", reason: "TASK_NOT_CANCELABLE" },
  unsupported: { jsonRpc: -32004, http: 400, status: "FAILED_PRECONDITION", reason: "UNSUPPORTED_OPERATION" },
  "unsupported-media": { jsonRpc: -32005, http: 415, status: "INVALID_ARGUMENT", reason: "CONTENT_TYPE_NOT_SUPPORTED" },
  "unsupported-version": { jsonRpc: -32009, http: 400, status: "FAILED_PRECONDITION", reason: "VERSION_NOT_SUPPORTED" },
  invalid: { jsonRpc: -32602, http: 400, status: "INVALID_ARGUMENT", reason: "INVALID_PARAMS" },
  "too-large": { jsonRpc: -32600, http: 413, status: "RESOURCE_EXHAUSTED" },
  unauthenticated: { jsonRpc: SERVER_ERROR, http: 401, status: "UNAUTHENTICATED" },
  forbidden: { jsonRpc: SERVER_ERROR, http: 403, status: "PERMISSION_DENIED" },
  busy: { jsonRpc: SERVER_ERROR, http: 429, status: "RESOURCE_EXHAUSTED" },
  unavailable: { jsonRpc: SERVER_ERROR, http: 503, status: "UNAVAILABLE" },
  timeout: { jsonRpc: SERVER_ERROR, http: 504, status: "DEADLINE_EXCEEDED" },
  canceled: { jsonRpc: SERVER_ERROR, http: 409, status: "ABORTED" },
  rejected: { jsonRpc: SERVER_ERROR, http: 400, status: "FAILED_PRECONDITION" },
  failed: { jsonRpc: SERVER_ERROR, http: 400, status: "FAILED_PRECONDITION" },
  internal: { jsonRpc: -32603, http: 500, status: "INTERNAL" },
};

/** §9.5, §11.6. */
export function errorDetails({ kind, field, message }: ErrandError): object[] {
  const { reason } = CODES[kind];
  const info = reason
    ? { reason, domain: "a2a-protocol.org" }
    : { reason: kind.toUpperCase().replace("-", "_"), domain: "errand" };
  const details: object[] = [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", ...info }];
  if (field) {
    const fieldViolations = [{ field, description: message }];
    details.push({ "@type": "type.googleapis.com/google.rpc.BadRequest", fieldViolations });
  }
  return details;
}
