import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { AgentCard, canonicalizeAgentCard } from "@a2a-js/sdk";
import { calculateJwkThumbprint, FlattenedSign, type JWK } from "jose";
import { ErrandError, messageOf } from "../../../core/error.ts";
import { isObject, sortedJson } from "../../../core/json.ts";

const ALGORITHMS: Record<string, string> = {
  "P-256": "ES256",
  "P-384": "ES384",
  "P-521": "ES512",
  Ed25519: "EdDSA",
  RSA: "RS256",
};

export interface Signer {
  publicKey: JWK;
  /** The card's `signatures` (§8.4). */
  sign(card: object, jwksUrl: string): Promise<object[]>;
}

export async function loadSigner(path: string): Promise<Signer> {
  try {
    // Some editors begin a file with a byte order mark, which `trim` removes.
    const signer = await signerOf(createPrivateKey((await Bun.file(path).text()).trim()));
    // A key that is too short shows only when it is used.
    await signer.sign({}, "");
    return signer;
  } catch (error) {
    const expected = "an unencrypted PEM private key (EC P-256, P-384 or P-521, Ed25519, or RSA of 2048 bits or more)";
    throw new ErrandError("invalid", `ERRAND_CARD_SIGNING_KEY: ${path} must hold ${expected}: ${messageOf(error)}`);
  }
}

async function signerOf(key: KeyObject): Promise<Signer> {
  const jwk = createPublicKey(key).export({ format: "jwk" }) as JWK;
  const alg = ALGORITHMS[jwk.crv ?? jwk.kty ?? ""];
  if (!alg) throw new Error(`${jwk.crv} keys are not supported`);
  const kid = await calculateJwkThumbprint(jwk);
  return {
    publicKey: { ...jwk, kid, alg, use: "sig" },
    sign(card, jku) {
      return Promise.all(
        signedForms(card).map(async (text) => {
          const signing = new FlattenedSign(new TextEncoder().encode(text));
          const jws = await signing.setProtectedHeader({ alg, kid, typ: "JOSE", jku }).sign(key);
          return { protected: jws.protected, signature: jws.signature };
        }),
      );
    },
  };
}

/** The canonical form, then those that the official libraries check instead. A verifier needs only one to fit. */
function signedForms(card: object): string[] {
  const canonical = canonicalizeAgentCard(card as AgentCard);
  // JavaScript's loses the security schemes of a card that it has already parsed.
  const reparsed = canonicalizeAgentCard(AgentCard.fromJSON(card));
  const python03 = "url" in card ? [asciiOnly(sortedJson(asPython03(card)))] : [];
  return [...new Set([canonical, asciiOnly(canonical), ...python03, reparsed])];
}

/** Python's libraries escape what is not ASCII, against RFC 8785. */
function asciiOnly(json: string): string {
  return json.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The fields of 1.0 alone, and those whose value here is the default of Python's 0.3 models. */
const UNSEEN_BY_PYTHON_03 = new Set([
  ...[
    "supportedInterfaces",
    "securityRequirements",
    "extendedAgentCard",
    "httpAuthSecurityScheme",
    "mtlsSecurityScheme",
  ],
  ...["preferredTransport", "type"],
]);

/** Python's 0.3 library checks what is left of a card once it has parsed it, less defaults and empty values. */
function asPython03(value: unknown): unknown {
  if (Array.isArray(value)) {
    const items = value.map(asPython03).filter((item) => item !== undefined);
    return items.length > 0 ? items : undefined;
  }
  if (!isObject(value)) return value === "" ? undefined : value;
  const fields = Object.entries(value)
    .map(([name, field]) => [name, UNSEEN_BY_PYTHON_03.has(name) ? undefined : asPython03(field)])
    .filter(([, field]) => field !== undefined);
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
