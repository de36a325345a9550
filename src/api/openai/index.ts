import { Elysia } from "elysia";
import { modelRoutes } from "../chat/models.ts";
import { chatRoute } from "../chat/route.ts";
import type { DoorDeps } from "../http/door.ts";
import { completions } from "./completions.ts";
import { responses } from "./responses.ts";

export function openaiDoor(deps: DoorDeps) {
  return new Elysia()
    .use(modelRoutes(deps))
    .post("/v1/chat/completions", chatRoute(deps, completions), { parse: "none" })
    .post("/v1/responses", chatRoute(deps, responses), { parse: "none" });
}
