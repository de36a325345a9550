import { type AnyElysia, Elysia } from "elysia";
import { ErrandError } from "../core/error.ts";
import type { Health, Metric } from "../tasks/health.ts";
import { VERSION } from "../version.ts";
import type { A2a } from "./a2a/index.ts";
import { anthropicRoutes } from "./anthropic/index.ts";
import { artifactRoute } from "./artifacts.ts";
import { type ConsoleDeps, consoleRoutes } from "./console/index.ts";
import { errorResponse } from "./http/errors.ts";
import { described, openApiDocument } from "./http/openapi.ts";
import { baseUrlOf } from "./http/request-context.ts";
import { mcpRoutes } from "./mcp/index.ts";
import { healthRoutes, metricsRoute } from "./monitoring.ts";
import { openaiRoutes } from "./openai/index.ts";
import { taskApiRoutes } from "./task-api/index.ts";

export interface PortDeps extends ConsoleDeps {
  a2a: A2a;
  health: Health;
  metrics(): Promise<Metric[]>;
}

/** The adapters that can have a port of their own. */
const ADAPTERS = {
  a2a: (deps: PortDeps): AnyElysia => deps.a2a.routes(),
  openai: openaiRoutes,
  anthropic: anthropicRoutes,
  mcp: mcpRoutes,
};

const WHERE_TO_LOOK = "The main port lists its routes at /openapi.json, and its card at /.well-known/agent-card.json.";

export type AdapterName = keyof typeof ADAPTERS;
export const ADAPTER_NAMES = Object.keys(ADAPTERS) as AdapterName[];

/** What every port has: health, downloads, and one shape for errors that no adapter handles. */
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
    .use(healthRoutes(deps.health))
    .use(artifactRoute(deps));
}

export function adapterPortRoutes(name: AdapterName, deps: PortDeps): AnyElysia {
  return basicRoutes(deps).use(ADAPTERS[name](deps));
}

export function mainPortRoutes(deps: PortDeps): AnyElysia {
  const app = basicRoutes(deps).use(taskApiRoutes(deps)).use(metricsRoute(deps.metrics)).use(consoleRoutes(deps));
  for (const name of ADAPTER_NAMES) app.use(ADAPTERS[name](deps));
  const info = { title: deps.settings.name, version: VERSION };
  return app.get(
    "/openapi.json",
    ({ request }) => Response.json(openApiDocument(app, info, baseUrlOf(request))),
    described("This description"),
  );
}
