import { type AnyElysia, Elysia } from "elysia";
import { modelRoutes } from "../chat/models.ts";
import { chatRoute } from "../chat/route.ts";
import type { ApiDeps } from "../http/deps.ts";
import { messages } from "./messages.ts";

export function anthropicRoutes(deps: ApiDeps): AnyElysia {
  return new Elysia().use([chatRoute(deps, "anthropic", messages), modelRoutes(deps)]);
}
