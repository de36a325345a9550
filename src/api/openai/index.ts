import { type AnyElysia, Elysia } from "elysia";
import { modelRoutes } from "../chat/models.ts";
import { chatRoute } from "../chat/route.ts";
import type { ApiDeps } from "../http/deps.ts";
import { completions } from "./completions.ts";
import { responses } from "./responses.ts";

export function openaiRoutes(deps: ApiDeps): AnyElysia {
  return new Elysia().use([
    chatRoute(deps, "openai", completions),
    chatRoute(deps, "openai", responses),
    modelRoutes(deps),
  ]);
}
