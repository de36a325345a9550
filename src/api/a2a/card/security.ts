import type { Settings } from "../../../settings.ts";

/** The card's fields for the credentials in force. With `hybrid`, in the 0.3 spelling as well. */
export function securityFields(settings: Settings, bearer: boolean, hybrid: boolean): object {
  const schemes: Record<string, object> = {};
  if (bearer) {
    const http = {
      scheme: "bearer",
      ...(settings.jwksUrl && { bearerFormat: "JWT", description: jwtDescription(settings) }),
    };
    schemes.bearer = { httpAuthSecurityScheme: http, ...(hybrid && { type: "http", ...http }) };
  }
  if (settings.tlsClientCa) {
    const tls = { description: "A client certificate from the operator's authority" };
    schemes.mtls = { mtlsSecurityScheme: tls, ...(hybrid && { type: "mutualTLS", ...tls }) };
  }
  const names = Object.keys(schemes);
  if (names.length === 0) return {};
  const allOf = (scopes: object): object => Object.fromEntries(names.map((name) => [name, scopes]));
  return {
    securitySchemes: schemes,
    securityRequirements: [{ schemes: allOf({ list: [] }) }],
    ...(hybrid && { security: [allOf([])] }),
  };
}

function jwtDescription({ jwtIssuer, jwtAudience }: Settings): string {
  return `An OAuth2 or OIDC access token${jwtIssuer ? ` from ${jwtIssuer}` : ""}${jwtAudience ? ` for ${jwtAudience}` : ""}`;
}
