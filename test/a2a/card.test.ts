import { afterAll, describe, expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { AgentCard, canonicalizeAgentCard, verifyAgentCardSignature } from "@a2a-js/sdk";
import { DefaultAgentCardResolver } from "@a2a-js/sdk/client";
import { flattenedVerify, importJWK } from "jose";
import { loadSigner } from "../../src/api/a2a/card/signer.ts";
import { mainSkill } from "../../src/api/a2a/card/skills.ts";
import { sortedJson } from "../../src/core/json.ts";
import { policyOf, withDefaults } from "../../src/read-settings.ts";
import { startErrand, tempDir } from "../support/errand.ts";
import { message, rpc, startAgent, V1 } from "./support/server.ts";
import { GREET_INPUT } from "./support/tools.ts";

const CARD = "/.well-known/agent-card.json";
const pem = (...kind) => generateKeyPairSync(...kind).privateKey.export({ type: "pkcs8", format: "pem" });
const cardOf = async (server, headers, path = CARD) => await (await fetch(server.url + path, { headers })).json();

const errand = await startAgent(
  { A2A_TOKEN: "a-secret-token-0123", CARD_SIGNING_KEY: "key.pem", NAME: "Besorgung für dich" },
  { files: { "key.pem": pem("ec", { namedCurve: "P-256" }) } },
);
afterAll(() => errand.stop());

test("the card is pure 1.0 when asked, and otherwise has the 0.3 fields too", async () => {
  const pure = await cardOf(errand, V1);
  expect(await cardOf(errand, {}, `/a2a/v1${CARD}`)).toEqual(pure);
  // An unknown key would not survive the official types.
  expect(AgentCard.toJSON(AgentCard.fromJSON(pure))).toEqual({
    ...pure,
    securityRequirements: [{ schemes: { bearer: {} } }],
  });
  expect(await cardOf(errand)).toEqual({
    ...pure,
    signatures: expect.any(Array),
    protocolVersion: "0.3",
    url: `${errand.url}/a2a`,
    preferredTransport: "JSONRPC",
    supportsAuthenticatedExtendedCard: true,
    securitySchemes: { bearer: { type: "http", scheme: "bearer", httpAuthSecurityScheme: { scheme: "bearer" } } },
    security: [{ bearer: [] }],
  });
  expect(JSON.stringify(pure)).not.toMatch(/a-secret-token|\.pem|script\.ts/);
});

test("each tool that is not deprecated is a skill, with its schema whole", async () => {
  const { skills, capabilities } = await cardOf(errand);
  expect(skills.map(({ id }) => id)).toEqual(["fixed-script", "demo.greet", "demo.echo", "demo.bytes", "demo.fail"]);
  const { uri, params } = capabilities.extensions[0];
  expect([uri, params.tools[0].name, JSON.parse(params.tools[0].input)]).toEqual([
    "urn:errand:a2a:tools:v1",
    "demo.greet",
    GREET_INPUT,
  ]);
});

test("the card can be cached, for each version apart", async () => {
  const { headers } = await errand.fetch(CARD);
  expect(headers.toJSON()).toMatchObject({
    "cache-control": expect.stringContaining("max-age="),
    "last-modified": expect.stringContaining("GMT"),
    vary: expect.stringContaining("A2A-Version"),
  });
  const known = { "if-none-match": headers.get("etag") };
  expect((await errand.fetch(CARD, { headers: known })).status).toBe(304);
  expect((await errand.fetch(CARD, { headers: { ...known, ...V1 } })).status).toBe(200);
});

describe("signing", () => {
  const verify = verifyAgentCardSignature(async (kid, jku) => {
    const { keys } = await (await fetch(jku)).json();
    return await importJWK(keys.find((key) => key.kid === kid));
  });

  test("the official verifier accepts every form of the card, by the public JWKS", async () => {
    const extended = (await rpc(errand, "GetExtendedAgentCard")).result;
    for (const card of [await cardOf(errand, V1), await cardOf(errand), extended]) await verify(card);
    expect((await cardOf(errand, {}, "/.well-known/jwks.json")).keys[0]).not.toHaveProperty("d");
  });

  test("and the card as the official resolver hands it over", async () => {
    const card = await new DefaultAgentCardResolver().resolve(errand.url);
    await verify({ ...card, signatures: card.signatures.slice(-1) });
  });

  test("a second signature covers the form in which Python spells text that is not ASCII", async () => {
    const card = await cardOf(errand, V1);
    const payload = Buffer.from(canonicalizeAgentCard(card).replace("ü", "\\u00fc")).toString("base64url");
    const key = await importJWK((await cardOf(errand, {}, "/.well-known/jwks.json")).keys[0]);
    expect((await flattenedVerify({ ...card.signatures[1], payload }, key)).protectedHeader.alg).toBe("ES256");
  });

  test("another covers what Python's 0.3 library keeps of the card", async () => {
    const { signatures, name, description, version, url, skills, defaultInputModes, defaultOutputModes, capabilities } =
      await cardOf(errand);
    const kept = {
      capabilities: { extensions: capabilities.extensions, pushNotifications: true, streaming: true },
      securitySchemes: { bearer: { scheme: "bearer" } },
      protocolVersion: "0.3",
      supportsAuthenticatedExtendedCard: true,
      ...{ name, description, version, url, skills, defaultInputModes, defaultOutputModes },
    };
    const payload = Buffer.from(sortedJson(kept).replace("ü", "\\u00fc")).toString("base64url");
    const key = await importJWK((await cardOf(errand, {}, "/.well-known/jwks.json")).keys[0]);
    expect((await flattenedVerify({ ...signatures[2], payload }, key)).protectedHeader.alg).toBe("ES256");
  });

  test("an address that only a Host header names is used, and not vouched for", async () => {
    const card = await cardOf(errand, { host: "agent.example", "x-forwarded-proto": "https" });
    expect([card.url, card.signatures]).toEqual(["https://agent.example/a2a", undefined]);
  });

  test("keys of each kind load, however an editor saved them, and others are refused by name", async () => {
    const dir = tempDir({
      EdDSA: `\ufeff${pem("ed25519").replaceAll("\n", "\r\n")}`,
      ES384: pem("ec", { namedCurve: "P-384" }),
      RS256: pem("rsa", { modulusLength: 2048 }),
      short: pem("rsa", { modulusLength: 1024 }),
      text: "no key",
    });
    for (const alg of ["EdDSA", "ES384", "RS256"]) expect((await loadSigner(join(dir, alg))).publicKey.alg).toBe(alg);
    for (const name of ["short", "text", "absent"]) {
      await expect(loadSigner(join(dir, name))).rejects.toThrow("ERRAND_CARD_SIGNING_KEY");
    }
  });
});

test.each([
  [{}, "browser-readonly", /clicks, types.*no shell.*plain steps/],
  [{ taskMode: "chat", model: "openai/x" }, "browser-readonly", /does not click or type\.$/],
  [{ taskMode: "agent", policyAllowShell: true }, "browser-extended", /run shell commands/],
  [{ taskMode: "agent", policyAllowFsWrite: true }, "browser-extended", /write files.*no shell/],
  [{ policyAllowShell: true }, "browser-extended", /no shell/],
  [{ headlessScript: "run.ts", policyAllowShell: true }, "fixed-script", /fixed program/],
])("the main skill under %j is %s", (given, id, description) => {
  const settings = withDefaults(given);
  expect(mainSkill(settings, policyOf(settings), false)).toMatchObject({
    id,
    description: expect.stringMatching(description),
  });
});

test("a server with no tools has a valid card at its public URL, and asks for no credentials", async () => {
  await using bare = await startErrand({ TASK_MODE: "tools", A2A_PUBLIC_URL: "https://agent.example/errand/" });
  const card = await cardOf(bare);
  expect([card.url, card.skills.length, card.securitySchemes]).toEqual([
    "https://agent.example/errand/a2a",
    1,
    undefined,
  ]);
});

test("a server's only tool is its only skill, and any message calls it", async () => {
  const files = {
    "one.ts": 'export const tools = [{ name: "my.ping", description: "Ping", handler: (args) => args }];',
  };
  await using single = await startErrand({ TASK_MODE: "tools", TOOLS: "one.ts" }, { files });
  expect((await cardOf(single)).skills.map(({ id }) => id)).toEqual(["my.ping"]);
  const reply = await (await single.post("/message:send", { message: message("anything") })).json();
  expect(reply.message.parts).toEqual([{ data: {}, mediaType: "application/json" }]);
});
