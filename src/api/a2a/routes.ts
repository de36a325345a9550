import { type AnyElysia, Elysia } from "elysia";
import type { RequestContext } from "../http/request-context.ts";
import { publicRouter, schemas } from "../http/router.ts";
import { CachedJson } from "./card/cached-json.ts";
import { type AgentCards, JWKS_PATH } from "./card/card.ts";
import { v1 } from "./codec/v1.ts";
import { v03 } from "./codec/v03.ts";
import { jsonRpcRoutes } from "./json-rpc.ts";
import type { BindingDeps } from "./operations.ts";
import { restRoutes } from "./rest.ts";
import { isVersion, namedVersion } from "./version.ts";

const V1 = "/a2a/v1";
const CARD_PATH = "/.well-known/agent-card.json";

export function a2aRoutes(deps: BindingDeps, cards: AgentCards): AnyElysia {
  const cached = new CachedJson();
  const card = async ({ request, baseUrl }: RequestContext, version = namedVersion(request)): Promise<Response> =>
    cached.respond(request, await cards.card({ baseUrl, hybrid: !isVersion(version ?? "", "1.0") }));
  const discovery = publicRouter(deps.log)
    .get(CARD_PATH, ({ http }) => card(http), schemas({}, "The A2A agent card; pure 1.0 if A2A-Version says so"))
    .get(`/a2a${CARD_PATH}`, ({ http }) => card(http))
    .get(V1 + CARD_PATH, ({ http }) => card(http, "1.0"), schemas({}, "The A2A 1.0 agent card"))
    .get(JWKS_PATH, ({ request }) => cached.respond(request, cards.jwks()), schemas({}, "The key that signs the card"));
  const bindings = [jsonRpcRoutes("/a2a", v03, deps), jsonRpcRoutes(V1, v1, deps), restRoutes(V1, deps)];
  return new Elysia().use([discovery, ...bindings]);
}
