import { type AnyElysia, Elysia } from "elysia";
import { modelRoutes } from "../chat/models.ts";
import { chatRoute } from "../chat/route.ts";
import type { DoorDeps } from "../http/door.ts";
import { described } from "../http/openapi.ts";
import { messages } from "./messages.ts";

export function anthropicDoor(deps: DoorDeps): AnyElysia {
  return new Elysia()
    .post("/v1/messages", chatRoute(deps, messages), described("Run a task as an Anthropic message", messages))
    .use(modelRoutes(deps));
}
