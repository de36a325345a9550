import { type AnyElysia, Elysia } from "elysia";
import { modelRoutes } from "../chat/models.ts";
import { chatRoute } from "../chat/route.ts";
import type { ApiDeps } from "../http/deps.ts";
import { described } from "../http/openapi.ts";
import { completions } from "./completions.ts";
import { responses } from "./responses.ts";

export function openaiRoutes(deps: ApiDeps): AnyElysia {
  return new Elysia()
    .post(
      "/v1/chat/completions",
      chatRoute(deps, completions),
      described("Run a task as an OpenAI chat completion", completions),
    )
    .post("/v1/responses", chatRoute(deps, responses), described("Run a task as an OpenAI response", responses))
    .use(modelRoutes(deps));
}
