import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { credentials } from "@grpc/grpc-js";
import { runErrand, tempDir } from "../support/errand.ts";
import { grpcStatus } from "./grpc.ts";
import { EVERY_PORT, startScripted } from "./support.ts";

const dir = tempDir();

/** Signed by `authority`, or else by itself. */
async function certificate(name, authority) {
  const [certPath, keyPath] = ["crt", "key"].map((kind) => join(dir, `${name}.${kind}`));
  const signer = authority ? ["-CA", authority.certPath, "-CAkey", authority.keyPath] : [];
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -keyout ${keyPath} -out ${certPath} ${signer}`.quiet();
  return { certPath, keyPath, cert: readFileSync(certPath), key: readFileSync(keyPath) };
}

const [authority, otherAuthority] = [await certificate("authority"), await certificate("other")];
const [server, member] = [await certificate("server", authority), await certificate("member", authority)];
const stranger = await certificate("stranger", otherAuthority);
const TLS = { TLS_CERT: server.certPath, TLS_KEY: server.keyPath };

/** How each port answers a client with this certificate. */
async function answers({ urls }, { cert, key } = {}, headers = {}) {
  const { grpc, ...http } = urls;
  const overHttp = Object.values(http).map((url) =>
    fetch(`${url}/tasks/none/artifacts/none`, {
      tls: { ca: authority.cert, cert, key },
      headers,
      keepalive: false,
    }).then(
      ({ status }) => status,
      () => "closed",
    ),
  );
  const options = { "grpc.ssl_target_name_override": "localhost" };
  const overGrpc = grpcStatus(grpc, "ListTasks", {
    credentials: credentials.createSsl(authority.cert, key, cert),
    options,
    headers,
  });
  return [...new Set(await Promise.all(overHttp)), await overGrpc];
}

test("TLS covers every port, links are https, and plain text is not served", async () => {
  await using errand = await startScripted({ ...EVERY_PORT, ...TLS });
  expect(await answers(errand)).toEqual([404, "OK"]);
  expect(await answers(errand, {}, { via: "proxy" })).toEqual([401, "UNAUTHENTICATED"]);
  const card = await (await errand.fetch("/.well-known/agent-card.json", { tls: { ca: authority.cert } })).json();
  expect(card.url).toStartWith("https://");
  await expect(fetch(`${errand.url.replace("https", "http")}/healthz`)).rejects.toThrow();
  expect(await grpcStatus(errand.urls.grpc, "ListTasks")).toBe("UNAVAILABLE");
});

test("with a client authority only its certificates connect, even if the system trusts another", async () => {
  const env = { NODE_EXTRA_CA_CERTS: otherAuthority.certPath };
  await using errand = await startScripted({ ...EVERY_PORT, ...TLS, TLS_CLIENT_CA: authority.certPath }, { env });
  expect(await answers(errand, member, { via: "proxy" })).toEqual([404, "OK"]);
  expect(await answers(errand, member, { origin: "https://evil.test" })).toEqual([401, "UNAUTHENTICATED"]);
  for (const client of [{}, stranger, otherAuthority])
    expect(await answers(errand, client)).toEqual(["closed", "UNAVAILABLE"]);
  const tls = { ca: authority.cert, cert: member.cert, key: member.key };
  const card = await (await errand.fetch("/.well-known/agent-card.json", { tls })).json();
  expect(Object.keys(card.securitySchemes)).toEqual(["mtls"]);
});

test("a certificate does not stand in for a token, and PEM files may come from Windows", async () => {
  const windows = (pem) => `\ufeff${pem.toString().replaceAll("\n", "\r\n")}`;
  const files = { "a.crt": windows(server.cert), "a.key": windows(server.key), "ca.crt": windows(authority.cert) };
  const settings = { TLS_CERT: "a.crt", TLS_KEY: "a.key", TLS_CLIENT_CA: "ca.crt", A2A_TOKEN: "token" };
  await using errand = await startScripted({ ...EVERY_PORT, ...settings }, { files });
  expect(await answers(errand, member)).toEqual([401, "UNAUTHENTICATED"]);
  expect(await answers(errand, member, { authorization: "Bearer token" })).toEqual([404, "OK"]);
});

test.each([
  ["no key", { TLS_CERT: server.certPath }, "needs both"],
  ["a missing file", { ...TLS, TLS_KEY: "missing.key" }, "ERRAND_TLS_KEY: ENOENT"],
  ["another certificate's key", { ...TLS, TLS_KEY: member.keyPath }, "ERRAND_TLS_KEY is not the key"],
  [
    "an authority that is no certificate",
    { ...TLS, TLS_CLIENT_CA: authority.keyPath },
    "ERRAND_TLS_CLIENT_CA: .* PEM certificate",
  ],
])("%s stops start-up", async (_, settings, cause) => {
  const { code, stderr } = await runErrand(["serve", "--port", "0"], { settings: { TASK_MODE: "tools", ...settings } });
  expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
});
