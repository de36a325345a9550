import { readFileSync } from "node:fs";
import { ErrandError, messageOf } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
import { parseAddress } from "../../read-settings.ts";
import type { Settings } from "../../settings.ts";
import type { Handler } from "./guard.ts";

const IDLE_SECS = 120;

/** PEM text. With `ca`, clients must show a certificate that it signed. */
export interface Tls {
  cert: string;
  key: string;
  ca?: string;
}

function readPem(variable: string, path: string): string {
  try {
    return readFileSync(path, "utf8").trimStart();
  } catch (error) {
    throw new ErrandError("invalid", `${variable}: ${messageOf(error)}`);
  }
}

export function readTls({ tlsCert, tlsKey, tlsClientCa }: Settings): Tls | undefined {
  if (!tlsCert && !tlsKey && !tlsClientCa) return undefined;
  if (!tlsCert || !tlsKey) throw new ErrandError("invalid", "TLS needs both ERRAND_TLS_CERT and ERRAND_TLS_KEY.");
  return {
    cert: readPem("ERRAND_TLS_CERT", tlsCert),
    key: readPem("ERRAND_TLS_KEY", tlsKey),
    ca: tlsClientCa && readPem("ERRAND_TLS_CLIENT_CA", tlsClientCa),
  };
}

export function listen(address: string, handler: Handler, tls: Tls | undefined): Bun.Server<undefined> {
  try {
    return Bun.serve({
      ...parseAddress(address),
      fetch: handler,
      tls: tls && { ...tls, ...(tls.ca && { requestCert: true, rejectUnauthorized: true }) },
      idleTimeout: IDLE_SECS,
      // Above our own limit, which refuses with a message; this one is for bodies that declare no length.
      maxRequestBodySize: 2 * LIMITS.bodyBytes,
      development: false,
      reusePort: false,
    });
  } catch (error) {
    throw new ErrandError("unavailable", `Cannot listen on ${address}: ${messageOf(error)}`);
  }
}
