import { type AnyElysia, Elysia } from "elysia";
import { baseUrlOf } from "../http/exchange.ts";
import { type Cards, JWKS_PATH } from "./card/card.ts";
import { CachedJson } from "./card/response.ts";
import { v1 } from "./codec/v1.ts";
import { v03 } from "./codec/v03.ts";
import { answerJsonRpc } from "./json-rpc.ts";
import type { BindingDeps } from "./operations.ts";
import { answerRest } from "./rest.ts";
import { isVersion, namedVersion } from "./version.ts";

const V1 = "/a2a/v1";
const CARD_PATH = "/.well-known/agent-card.json";
const RAW = { parse: "none" } as const;

export function a2aRoutes(deps: BindingDeps, cards: Cards): AnyElysia {
  const cached = new CachedJson();
  const card = async (request: Request, hybrid: boolean): Promise<Response> =>
    cached.respond(request, await cards.card({ baseUrl: baseUrlOf(request), hybrid }));
  // The router reads a colon as the start of a parameter, so the HTTP+JSON binding matches its own paths.
  return new Elysia()
    .get(CARD_PATH, ({ request }) => card(request, !isVersion(namedVersion(request) ?? "", "1.0")))
    .get(`/a2a${CARD_PATH}`, ({ request }) => card(request, true))
    .get(V1 + CARD_PATH, ({ request }) => card(request, false))
    .get(JWKS_PATH, ({ request }) => cached.respond(request, cards.jwks()))
    .post("/a2a", ({ request }) => answerJsonRpc(request, v03, deps), RAW)
    .post("/a2a/", ({ request }) => answerJsonRpc(request, v03, deps), RAW)
    .post(V1, ({ request }) => answerJsonRpc(request, v1, deps), RAW)
    .post(`${V1}/`, ({ request }) => answerJsonRpc(request, v1, deps), RAW)
    .all(`${V1}/*`, ({ request, path }) => answerRest(request, path.slice(V1.length), deps), RAW)
    .all("/message:verb", ({ request, path }) => answerRest(request, path, deps), RAW);
}
