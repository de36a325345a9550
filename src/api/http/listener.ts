import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { ErrandError, messageOf } from "../../core/error.ts";
import { parseAddress } from "../../read-settings.ts";
import type { Settings } from "../../settings.ts";
import type { Handler } from "./with-auth.ts";

const IDLE_SECS = 120;

/** PEM text. With `ca`, clients must show a certificate that it signed. */
export interface Tls {
  cert: string;
  key: string;
  ca?: string;
}

const PARSERS = {
  certificate: (pem: string) => new X509Certificate(pem),
  "private key with no passphrase": createPrivateKey,
};

function readPem(variable: string, path: string, holds: keyof typeof PARSERS): string {
  let pem: string | undefined;
  try {
    pem = readFileSync(path, "utf8").trimStart();
    PARSERS[holds](pem);
    return pem;
  } catch (error) {
    const cause = pem === undefined ? messageOf(error) : `${path} is not a PEM ${holds}, as plain UTF-8 text.`;
    throw new ErrandError("invalid", `${variable}: ${cause}`);
  }
}

/** Checked here, since a listener may take a bad file and then fail every handshake. */
export function readTls({ tlsCert, tlsKey, tlsClientCa }: Settings): Tls | undefined {
  if (!tlsCert && !tlsKey && !tlsClientCa) return undefined;
  if (!tlsCert || !tlsKey) throw new ErrandError("invalid", "TLS needs both ERRAND_TLS_CERT and ERRAND_TLS_KEY.");
  const cert = readPem("ERRAND_TLS_CERT", tlsCert, "certificate");
  const key = readPem("ERRAND_TLS_KEY", tlsKey, "private key with no passphrase");
  if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) {
    throw new ErrandError("invalid", "ERRAND_TLS_KEY is not the key of the first certificate in ERRAND_TLS_CERT.");
  }
  return { cert, key, ca: tlsClientCa && readPem("ERRAND_TLS_CLIENT_CA", tlsClientCa, "certificate") };
}

export function listen(address: string, handler: Handler, tls: Tls | undefined): Bun.Server<undefined> {
  try {
    return Bun.serve({
      ...parseAddress(address),
      fetch: handler,
      tls: tls && { ...tls, ...(tls.ca && { requestCert: true, rejectUnauthorized: true }) },
      idleTimeout: IDLE_SECS,
      // Bun's refusal would have no message. It takes in a body only as that is read, and `readJson` has the limit.
      maxRequestBodySize: Number.MAX_SAFE_INTEGER,
      development: false,
      reusePort: false,
    });
  } catch (error) {
    throw new ErrandError("unavailable", `Cannot listen on ${address}: ${messageOf(error)}`);
  }
}
