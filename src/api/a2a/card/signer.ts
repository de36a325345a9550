import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";
import { AgentCard, canonicalizeAgentCard } from "@a2a-js/sdk";
import { calculateJwkThumbprint, FlattenedSign, type JWK } from "jose";
import { ErrandError, messageOf } from "../../../core/error.ts";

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
  // Python's escapes what is not ASCII, against RFC 8785.
  const escaped = canonical.replace(/[^\0-~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  // JavaScript's loses the security schemes of a card that it has already parsed.
  const reparsed = canonicalizeAgentCard(AgentCard.fromJSON(card));
  return [...new Set([canonical, escaped, reparsed])];
}
