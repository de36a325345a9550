// OAuth protected-resource metadata (RFC 9728), from which a hosted MCP client learns where to get its token.
import type { AnyElysia } from "elysia";
import { ErrandError } from "../../core/error.ts";
import type { ApiDeps } from "./deps.ts";
import { publicRouter } from "./router.ts";

export const RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource";

export function protectedResourceRoutes({ settings: { jwtIssuer, name }, log }: ApiDeps): AnyElysia {
  const metadata = (resource: string): object => {
    if (!jwtIssuer) throw new ErrandError("not-found", "This server takes no OAuth tokens.");
    return { resource, authorization_servers: [jwtIssuer], bearer_methods_supported: ["header"], resource_name: name };
  };
  return publicRouter(log)
    .get(RESOURCE_METADATA_PATH, ({ http }) => metadata(http.baseUrl))
    .get(`${RESOURCE_METADATA_PATH}/mcp`, ({ http }) => metadata(`${http.baseUrl}/mcp`));
}
