import { type AnyElysia, Elysia } from "elysia";
import { ErrandError } from "../core/error.ts";
import type { Metric, Vitals } from "../tasks/vitals.ts";
import { VERSION } from "../version.ts";
import type { A2a } from "./a2a/index.ts";
import { anthropicDoor } from "./anthropic/index.ts";
import { artifactRoute } from "./artifacts.ts";
import { type ConsoleDeps, consoleDoor } from "./console/index.ts";
import { errorResponse } from "./http/errors.ts";
import { baseUrlOf } from "./http/exchange.ts";
import { described, openApiDocument } from "./http/openapi.ts";
import { mcpDoor } from "./mcp/index.ts";
import { openaiDoor } from "./openai/index.ts";
import { healthRoutes, metricsRoute } from "./operations.ts";
import { taskApiDoor } from "./task-api/index.ts";

export interface PortDeps extends ConsoleDeps {
  a2a: A2a;
  vitals: Vitals;
  metrics(): Promise<Metric[]>;
}

/** The doors that can have a port of their own. */
const DOORS = {
  a2a: (deps: PortDeps): AnyElysia => deps.a2a.door(),
  openai: openaiDoor,
  anthropic: anthropicDoor,
  mcp: mcpDoor,
};

const WHERE_TO_LOOK = "The main port lists its routes at /openapi.json, and its card at /.well-known/agent-card.json.";

export type DoorName = keyof typeof DOORS;
export const DOOR_NAMES = Object.keys(DOORS) as DoorName[];

/** What every port has: health, downloads, and one shape for errors that no door has taken as its own. */
function basicRoutes(deps: PortDeps): AnyElysia {
  return new Elysia()
    .onError(({ code, error, request }) => {
      if (code === "NOT_FOUND")
        return errorResponse(
          new ErrandError("not-found", `There is no ${request.method} route here. ${WHERE_TO_LOOK}`),
        );
      if (!(error instanceof ErrandError)) deps.log.error({ err: error }, "A request failed");
      return errorResponse(error);
    })
    .use(healthRoutes(deps.vitals))
    .use(artifactRoute(deps));
}

export function doorPortRoutes(name: DoorName, deps: PortDeps): AnyElysia {
  return basicRoutes(deps).use(DOORS[name](deps));
}

export function mainPortRoutes(deps: PortDeps): AnyElysia {
  const app = basicRoutes(deps).use(taskApiDoor(deps)).use(metricsRoute(deps.metrics)).use(consoleDoor(deps));
  for (const name of DOOR_NAMES) app.use(DOORS[name](deps));
  const info = { title: deps.settings.name, version: VERSION };
  return app.get(
    "/openapi.json",
    ({ request }) => Response.json(openApiDocument(app, info, baseUrlOf(request))),
    described("This description"),
  );
}
