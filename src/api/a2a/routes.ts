import { type AnyElysia, Elysia } from "elysia";
import { described } from "../http/openapi.ts";
import { baseUrlOf } from "../http/request-context.ts";
import { CachedJson } from "./card/cached-json.ts";
import { type Cards, JWKS_PATH } from "./card/card.ts";
import { v1 } from "./codec/v1.ts";
import { v03 } from "./codec/v03.ts";
import { answerJsonRpc } from "./json-rpc.ts";
import type { BindingDeps } from "./operations.ts";
import { answerRest } from "./rest.ts";
import { isVersion, namedVersion } from "./version.ts";

const V1 = "/a2a/v1";
const CARD_PATH = "/.well-known/agent-card.json";
const RAW = { parse: "none" } as const;

const RPC_BODY = {
  type: "object",
  required: ["jsonrpc", "method"],
  properties: { jsonrpc: { const: "2.0" }, id: {}, method: { type: "string" }, params: { type: "object" } },
};
const SEND_BODY = { type: "object", required: ["message"], properties: { message: {}, configuration: {} } };

type Route = (context: { request: Request; path: string }) => Promise<Response>;

export function a2aRoutes(deps: BindingDeps, cards: Cards): AnyElysia {
  const cached = new CachedJson();
  const card = async (request: Request, hybrid: boolean): Promise<Response> =>
    cached.respond(request, await cards.card({ baseUrl: baseUrlOf(request), hybrid }));
  const anyCard: Route = ({ request }) => card(request, !isVersion(namedVersion(request) ?? "", "1.0"));
  const oldRpc: Route = ({ request }) => answerJsonRpc(request, v03, deps);
  const rpc: Route = ({ request }) => answerJsonRpc(request, v1, deps);
  const rest: Route = ({ request, path }) => answerRest(request, path.slice(V1.length), deps);
  const rootRest: Route = ({ request, path }) => answerRest(request, path, deps);
  return (
    new Elysia()
      .get(CARD_PATH, anyCard, described("The A2A agent card; pure 1.0 if A2A-Version says so"))
      .get(`/a2a${CARD_PATH}`, anyCard)
      .get(V1 + CARD_PATH, ({ request }) => card(request, false), described("The A2A 1.0 agent card"))
      .get(JWKS_PATH, ({ request }) => cached.respond(request, cards.jwks()), described("The key that signs the card"))
      .post("/a2a", oldRpc, described("A2A 0.3 over JSON-RPC", { body: RPC_BODY }))
      .post("/a2a/", oldRpc, RAW)
      .post(V1, rpc, described("A2A 1.0 over JSON-RPC; HTTP+JSON is served below this path", { body: RPC_BODY }))
      .post(`${V1}/`, rpc, RAW)
      // The router reads a colon as the start of a parameter, so the HTTP+JSON binding matches its own paths.
      .all(`${V1}/*`, rest, RAW)
      .post("/message:send", rootRest, described("Send an A2A 1.0 message; :stream streams", { body: SEND_BODY }))
      .all("/message:send", rootRest, RAW)
  );
}
