import { readFileSync } from "node:fs";
import { type ConnectionOptions, credsAuthenticator } from "@nats-io/transport-node";
import { ErrandError, messageOf } from "../../core/error.ts";
import type { Settings } from "../../settings.ts";

function read(variable: string, path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, "utf8");
  } catch (error) {
    throw new ErrandError("invalid", `${variable} cannot be read: ${messageOf(error)}`);
  }
}

function parseUrl(given: string): URL {
  const url = URL.parse(given.includes("://") ? given : `nats://${given}`);
  if (url?.hostname && ["nats:", "tls:"].includes(url.protocol)) return url;
  throw new ErrandError("invalid", "ERRAND_NATS_URL takes nats://HOST:PORT or tls://HOST:PORT, separated by commas.");
}

/** How to reach NATS. The client ignores a URL's scheme and credentials, so they are taken out of it here. */
export function connectionOptions(settings: Settings): ConnectionOptions {
  const urls = settings.natsUrl.map(parseUrl);
  const { username = "", password = "" } = urls.find((url) => url.username) ?? {};
  const [user, pass] = [username, password].map(decodeURIComponent);
  const creds = read("ERRAND_NATS_CREDS", settings.natsCreds);
  const tls = {
    ca: read("ERRAND_NATS_TLS_CA", settings.natsTlsCa),
    cert: read("ERRAND_NATS_TLS_CERT", settings.natsTlsCert),
    key: read("ERRAND_NATS_TLS_KEY", settings.natsTlsKey),
  };
  const needsTls = urls.some(({ protocol }) => protocol === "tls:") || Object.values(tls).some(Boolean);
  return {
    servers: urls.map(({ host }) => host),
    name: `errand ${settings.fleetName}`,
    ...(pass ? { user, pass } : { token: settings.natsToken ?? (user || undefined) }),
    ...(creds && { authenticator: credsAuthenticator(Buffer.from(creds)) }),
    ...(needsTls && { tls }),
    timeout: 3000,
    maxReconnectAttempts: -1,
    reconnectTimeWait: 250,
    ignoreAuthErrorAbort: true,
    // A server that vanishes without closing the socket must be left well within the lease.
    pingInterval: Math.max(1000, settings.fleetLeaseSecs * 100),
    noAsyncTraces: true,
  };
}

/** What to tell the operator, if the fault is one of the settings, which waiting would not mend. */
export function settingsError(error: unknown): ErrandError | undefined {
  if (error instanceof ErrandError && error.kind === "unsupported") return error;
  const said = messageOf(error);
  const failure = (advice: string): ErrandError =>
    new ErrandError("invalid", `NATS cannot be used: ${said}. ${advice}`);
  if (/authoriz|authenticat/i.test(said))
    return failure("Check ERRAND_NATS_CREDS, ERRAND_NATS_TOKEN or the URL's user.");
  if (/tls|ssl|certificate/i.test(said))
    return failure("Check the server's TLS, and ERRAND_NATS_TLS_CA, _CERT and _KEY.");
  if (/jetstream (is )?not enabled/i.test(said)) return failure("Start the server with --jetstream.");
  if (/replicas/i.test(said)) return failure("ERRAND_NATS_REPLICAS above 1 needs a cluster of that many servers.");
  return undefined;
}
