import { Elysia } from "elysia";
import { modelRoutes } from "../chat/models.ts";
import { chatRoute } from "../chat/route.ts";
import type { DoorDeps } from "../http/door.ts";
import { messages } from "./messages.ts";

export function anthropicDoor(deps: DoorDeps) {
  return new Elysia().use(modelRoutes(deps)).post("/v1/messages", chatRoute(deps, messages), { parse: "none" });
}
