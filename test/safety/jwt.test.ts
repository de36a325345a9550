import { afterAll, expect, test } from "bun:test";
import { discoverOAuthProtectedResourceMetadata, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { exportJWK, exportSPKI, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { startSite } from "../support/site.ts";
import { grpcStatus } from "./grpc.ts";
import { clientOf, startScripted, TOKENS } from "./support.ts";

const [current, next, foreign, rsa] = await Promise.all(
  ["ES256", "ES256", "ES256", "RS256"].map((alg) => generateKeyPair(alg)),
);
const published = async (kid, { publicKey }) => ({ ...(await exportJWK(publicKey)), kid });
const keys = await Promise.all([published("current", current), published("next", next), published("rsa", rsa)]);
let issuerIsDown = true;
const issuer = startSite({
  "/keys": () => (issuerIsDown ? new Response("", { status: 502 }) : Response.json({ keys })),
});
const errand = await startScripted({
  JWKS_URL: `${issuer.url}/keys`,
  JWT_ISSUER: "https://issuer.test",
  JWT_AUDIENCE: "errand",
  GRPC_ADDR: "127.0.0.1:0",
  TOKENS,
  LOG_LEVEL: "debug",
});
afterAll(async () => {
  await errand.stop();
  issuer.stop();
});

const now = Math.floor(Date.now() / 1000);
const CLAIMS = { iss: "https://issuer.test", aud: "errand", sub: "ada", exp: now + 3600 };
const sign = (claims = {}, header = {}, key = current.privateKey) =>
  new SignJWT({ ...CLAIMS, ...claims }).setProtectedHeader({ alg: "ES256", kid: "current", ...header }).sign(key);
const list = async (token) => clientOf(errand, await token).fetch("/tasks");

test("while the keys cannot be read a JWT gets a 503, and named tokens still work", async () => {
  const response = await list(sign());
  expect([response.status, await response.text()]).toEqual([503, expect.stringContaining("ERRAND_JWKS_URL")]);
  expect((await list("token-of-ada")).status).toBe(200);
  issuerIsDown = false;
  expect((await list(sign())).status).toBe(200);
});

test.each([
  ["RS256", () => sign({}, { alg: "RS256", kid: "rsa" }, rsa.privateKey)],
  ["one of several audiences", () => sign({ aud: ["other", "errand"] })],
  ["no key id, with several keys published", () => sign({}, { kid: undefined }, next.privateKey)],
])("accepted: %s", async (_, token) => {
  issuerIsDown = false;
  expect((await list(token())).status).toBe(200);
});

test.each([
  ["expired", () => sign({ exp: now - 60 }), "exp"],
  ["no expiry", () => sign({ exp: undefined }), "exp"],
  ["not yet valid", () => sign({ nbf: now + 3000 }), "nbf"],
  ["another issuer", () => sign({ iss: "https://issuer.test.evil.test" }), "iss"],
  ["another audience", () => sign({ aud: "other" }), "aud"],
  ["no subject", () => sign({ sub: undefined }), "sub"],
  ["a subject that is no name", () => sign({ sub: {} }), ""],
  ["a foreign key", () => sign({}, {}, foreign.privateKey), ""],
  ["a foreign key and no key id", () => sign({}, { kid: undefined }, foreign.privateKey), ""],
  [
    "a key of its own",
    async () => sign({}, { kid: "own", jwk: await published("own", foreign) }, foreign.privateKey),
    "",
  ],
  ["no signature", () => new UnsecuredJWT(CLAIMS).encode(), ""],
  [
    "the public key as a secret",
    async () => sign({}, { alg: "HS256", kid: "rsa" }, Buffer.from(await exportSPKI(rsa.publicKey))),
    "",
  ],
  ["not a JWT", () => "a.b.c", ""],
])("refused: %s", async (_, token, claim) => {
  issuerIsDown = false;
  const response = await list(token());
  expect([response.status, await response.text()]).toEqual([401, expect.stringMatching(`not valid.*${claim}`)]);
});

test("the subject is the caller, on gRPC too, and is never the named token of that name", async () => {
  issuerIsDown = false;
  const { id } = await clientOf(errand, await sign()).run("hello");
  const statusFor = async (token) => (await clientOf(errand, token).fetch(`/tasks/${id}`)).status;
  expect(await statusFor(await sign({ jti: "another" }))).toBe(200);
  expect(await statusFor(await sign({ sub: "ben" }))).toBe(404);
  expect(await statusFor("token-of-ada")).toBe(404);
  expect(
    await grpcStatus(errand.urls.grpc, "ListTasks", { headers: { authorization: `Bearer ${await sign()}` } }),
  ).toBe("OK");
});

test("the keys are fetched once, the card declares JWTs, and none is logged", async () => {
  issuerIsDown = false;
  await list(sign());
  const fetches = issuer.requests.length;
  for (let again = 0; again < 5; again++) await list(sign());
  expect(issuer.requests.length).toBe(fetches);
  const { securitySchemes } = await (await errand.fetch("/a2a/v1/.well-known/agent-card.json")).json();
  expect(securitySchemes.bearer.httpAuthSecurityScheme.bearerFormat).toBe("JWT");
  expect(errand.log()).not.toContain("eyJ");
});

test("the official MCP client finds the issuer from a refusal, as hosted clients do", async () => {
  const { resourceMetadataUrl } = extractWWWAuthenticateParams(await errand.post("/mcp", {}));
  expect(String(resourceMetadataUrl)).toBe(`${errand.url}/.well-known/oauth-protected-resource/mcp`);
  expect(await discoverOAuthProtectedResourceMetadata(`${errand.url}/mcp`)).toMatchObject({
    resource: `${errand.url}/mcp`,
    authorization_servers: ["https://issuer.test"],
  });
  await using plain = await startScripted({ TOKENS });
  expect((await fetch(`${plain.url}/.well-known/oauth-protected-resource`)).status).toBe(404);
});
