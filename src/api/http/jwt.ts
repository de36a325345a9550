import type { JWTVerifyGetKey } from "jose";
import { ErrandError, messageOf } from "../../core/error.ts";
import type { Settings } from "../../settings.ts";
import type { TokenValidator } from "./auth.ts";

const CLOCK_TOLERANCE_SECS = 5;
const KEYS_UNREACHABLE = new Set([undefined, "ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID"]);

/** Checks OAuth2 and OIDC bearer JWTs, if the settings ask for that. The subject is the caller. */
export function jwtValidator({
  jwksUrl,
  jwtIssuer: issuer,
  jwtAudience: audience,
}: Settings): TokenValidator | undefined {
  if (!jwksUrl && !issuer && !audience) return undefined;
  if (!jwksUrl || !issuer || !audience) {
    throw new ErrandError("invalid", "Set ERRAND_JWKS_URL, ERRAND_JWT_ISSUER and ERRAND_JWT_AUDIENCE together.");
  }
  let keys: JWTVerifyGetKey | undefined;
  return async (token) => {
    const { createRemoteJWKSet, errors, jwtVerify } = await import("jose");
    keys ??= createRemoteJWKSet(new URL(jwksUrl));
    try {
      const checks = { issuer, audience, requiredClaims: ["exp", "sub"], clockTolerance: CLOCK_TOLERANCE_SECS };
      return `jwt:${(await jwtVerify(token, keys, checks)).payload.sub}`;
    } catch (error) {
      if (error instanceof errors.JWTExpired || error instanceof errors.JWTClaimValidationFailed) {
        throw new ErrandError("unauthenticated", `The token is not valid: ${error.message}.`);
      }
      const code = error instanceof errors.JOSEError ? error.code : undefined;
      if (!KEYS_UNREACHABLE.has(code)) return false;
      throw new ErrandError("unavailable", `The keys that tokens are checked with cannot be read: ${messageOf(error)}`);
    }
  };
}
