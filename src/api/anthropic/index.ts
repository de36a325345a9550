import { type AnyElysia, Elysia } from "elysia";
import { modelRoutes } from "../chat/models.ts";
import { chatRoute } from "../chat/route.ts";
import type { ApiDeps } from "../http/deps.ts";
import { described } from "../http/openapi.ts";
import { messages } from "./messages.ts";

export function anthropicRoutes(deps: ApiDeps): AnyElysia {
  return new Elysia()
    .post("/v1/messages", chatRoute(deps, messages), described("Run a task as an Anthropic message", messages))
    .use(modelRoutes(deps));
}
