import { timingSafeEqual } from "node:crypto";
import { ErrandError } from "../../core/error.ts";
import { DEFAULT_CALLER } from "../../core/grants.ts";
import type { Caller } from "../../core/task.ts";
import type { Settings } from "../../settings.ts";
import { type RequestSource, requireDirectLoopback, requireOwnOrigin } from "./anonymous.ts";
import { jwtValidator } from "./jwt.ts";

/** False or nothing refuses the token, true accepts it, and a string accepts it and names the caller. */
export type TokenValidator = (token: string) => boolean | string | undefined | Promise<boolean | string | undefined>;

const digest = (token: string): Buffer => Bun.SHA256.hash(token) as Buffer;

function namedTokens({ tokens, a2aToken }: Settings): [Caller, Buffer][] {
  const named = tokens.map((entry, index): [Caller, string] => {
    const [, name, token] = /^([\w.@-]+)\s*=\s*(.+)$/.exec(entry) ?? [];
    if (name && token) return [name, token];
    throw new ErrandError("invalid", `ERRAND_TOKENS: entry ${index + 1} is not NAME=TOKEN.`);
  });
  if (a2aToken) named.push([DEFAULT_CALLER, a2aToken]);
  // Clients disagree on how a header spells anything else, so such a token would match for some and not others.
  if (named.some(([, token]) => /[^ -~]/.test(token))) {
    throw new ErrandError("invalid", "A token in ERRAND_A2A_TOKEN or ERRAND_TOKENS must be printable ASCII.");
  }
  if (new Set(named.map(([, token]) => token)).size < named.length) {
    throw new ErrandError("invalid", "ERRAND_TOKENS: two callers have the same token.");
  }
  return named.map(([name, token]) => [name, digest(token)]);
}

/** A host's validator may refuse by throwing, as JWT libraries do, and what it throws may quote the token. */
function checkedValidator(validate: TokenValidator): TokenValidator {
  return async (token) => {
    const verdict: unknown = await Promise.try(validate, token).catch((error) => {
      if (error instanceof ErrandError) throw error;
    });
    if (!verdict) return false;
    if (verdict === true || typeof verdict === "string") return verdict;
    // Taking a user's number or record for `true` would make all users one caller.
    throw new Error(`tokenValidator must return a boolean or the caller's name, not a value of type ${typeof verdict}`);
  };
}

/** Who is calling, for every port and binding. */
export class Authenticator {
  readonly #settings: Settings;
  readonly #tokens: [Caller, Buffer][];
  readonly #validators: TokenValidator[];

  constructor(settings: Settings, hostValidator?: TokenValidator) {
    this.#settings = settings;
    this.#tokens = namedTokens(settings);
    this.#validators = [jwtValidator(settings), hostValidator && checkedValidator(hostValidator)].filter(
      (it) => it !== undefined,
    );
  }

  /** Whether a bearer token of some kind is required. */
  get needsBearer(): boolean {
    return this.#tokens.length > 0 || this.#validators.length > 0;
  }

  /** The caller, or an `unauthenticated` error that says what is missing. */
  async authenticate(source: RequestSource): Promise<Caller> {
    if (this.needsBearer) return this.#bearerOf(source.headers);
    // With client certificates, the TLS handshake has already turned strangers away.
    if (!this.#settings.allowAnonymous && !this.#settings.tlsClientCa) requireDirectLoopback(source);
    requireOwnOrigin(source, this.#settings.a2aPublicUrl);
    return DEFAULT_CALLER;
  }

  async #bearerOf(headers: RequestSource["headers"]): Promise<Caller> {
    const token = /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1] ?? headers.get("x-api-key");
    if (!token)
      throw new ErrandError("unauthenticated", "This server needs a token: send Authorization: Bearer TOKEN.");
    const given = digest(token);
    // Every token is compared, so that the time taken says nothing of which one matched.
    const [match] = this.#tokens.filter(([, known]) => timingSafeEqual(known, given));
    if (match) return match[0];
    for (const validate of this.#validators) {
      const verdict = await validate(token);
      if (verdict) return verdict === true ? DEFAULT_CALLER : verdict;
    }
    throw new ErrandError("unauthenticated", "The token is not valid.");
  }
}
