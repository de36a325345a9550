import type { JWTPayload, JWTVerifyGetKey, JWTVerifyOptions } from "jose";
import { ErrandError, messageOf } from "../../core/error.ts";
import type { Settings } from "../../settings.ts";

const CLOCK_TOLERANCE_SECS = 5;
const KEYS_UNREACHABLE = new Set([undefined, "ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID"]);

/** A token that names no key is tried against each that fits, as happens while an issuer changes keys. */
async function claimsOf(token: string, keys: JWTVerifyGetKey, checks: JWTVerifyOptions): Promise<JWTPayload> {
  const { errors, jwtVerify } = await import("jose");
  try {
    return (await jwtVerify(token, keys, checks)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    for await (const key of error) {
      const verified = await jwtVerify(token, key, checks).catch(() => undefined);
      if (verified) return verified.payload;
    }
    throw error;
  }
}

/** Checks OAuth2 and OIDC bearer JWTs, if the settings ask for that. The subject is the caller. */
export function jwtValidator({
  jwksUrl,
  jwtIssuer: issuer,
  jwtAudience: audience,
}: Settings): ((token: string) => Promise<string | false>) | undefined {
  if (!jwksUrl && !issuer && !audience) return undefined;
  if (!jwksUrl || !issuer || !audience) {
    throw new ErrandError("invalid", "Set ERRAND_JWKS_URL, ERRAND_JWT_ISSUER and ERRAND_JWT_AUDIENCE together.");
  }
  const checks = { issuer, audience, requiredClaims: ["exp", "sub"], clockTolerance: CLOCK_TOLERANCE_SECS };
  let keys: JWTVerifyGetKey | undefined;
  return async (token) => {
    const { createRemoteJWKSet, errors } = await import("jose");
    keys ??= createRemoteJWKSet(new URL(jwksUrl));
    try {
      const { sub } = await claimsOf(token, keys, checks);
      // No named token can have a colon in its name, so a subject cannot pass for one.
      return typeof sub === "string" && sub !== "" && sub.isWellFormed() && `jwt:${sub}`;
    } catch (error) {
      if (error instanceof errors.JWTExpired || error instanceof errors.JWTClaimValidationFailed) {
        throw new ErrandError("unauthenticated", `The token is not valid: ${error.message}.`);
      }
      const code = error instanceof errors.JOSEError ? error.code : undefined;
      if (!KEYS_UNREACHABLE.has(code)) return false;
      const message = `The keys at ERRAND_JWKS_URL cannot be read: ${messageOf(error)}`;
      throw new ErrandError("unavailable", message, { retryAfterSecs: 5 });
    }
  };
}
