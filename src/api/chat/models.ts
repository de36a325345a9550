import type { AnyElysia } from "elysia";
import type { ApiDeps } from "../http/deps.ts";
import { router, schemas } from "../http/router.ts";

export const MODEL_ID = "errand";

/** Both APIs list models at one path, so the entry has the fields of both. Requests may name any model. */
export function modelRoutes({ settings, log }: ApiDeps): AnyElysia {
  const started = new Date();
  const entry = (id: string): object => ({
    id,
    object: "model",
    created: Math.floor(started.getTime() / 1000),
    owned_by: "errand",
    type: "model",
    display_name: settings.name,
    created_at: started.toISOString(),
  });
  const list = { object: "list", data: [entry(MODEL_ID)], has_more: false, first_id: MODEL_ID, last_id: MODEL_ID };
  return router(log)
    .get("/v1/models", () => list, schemas({}, "The one model, for OpenAI and Anthropic clients"))
    .get("/v1/models/:id", ({ params }) => entry(params.id));
}
