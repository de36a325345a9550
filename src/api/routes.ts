import { type AnyElysia, Elysia } from "elysia";
import { ErrandError } from "../core/error.ts";
import type { Health, Metric } from "../tasks/health.ts";
import { VERSION } from "../version.ts";
import type { A2a } from "./a2a/index.ts";
import { anthropicRoutes } from "./anthropic/index.ts";
import { artifactRoute } from "./artifacts.ts";
import { type ConsoleDeps, consoleRoutes } from "./console/index.ts";
import { errorResponse } from "./http/errors.ts";
import { protectedResourceRoutes } from "./http/protected-resource.ts";
import { router, schemas } from "./http/router.ts";
import { mcpRoutes } from "./mcp/index.ts";
import { healthRoutes, metricsRoute } from "./monitoring.ts";
import { openaiRoutes } from "./openai/index.ts";
import { flowRoutes } from "./task-api/flows.ts";
import { taskApiRoutes } from "./task-api/index.ts";
import { profileRoutes } from "./task-api/profiles.ts";
import type { TaskApiDeps } from "./task-api/submit.ts";

export interface PortDeps extends ConsoleDeps, TaskApiDeps {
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

/** Every port has health and downloads. Each set of routes writes its own errors, so only unknown routes are left. */
function portRoutes(deps: PortDeps, ...apis: AnyElysia[]): AnyElysia {
  return new Elysia({ normalize: false })
    .use([healthRoutes(deps.health, deps.log), artifactRoute(deps), protectedResourceRoutes(deps), ...apis])
    .onError(({ request }) =>
      errorResponse(new ErrandError("not-found", `There is no ${request.method} route here. ${WHERE_TO_LOOK}`)),
    );
}

export function adapterPortRoutes(name: AdapterName, deps: PortDeps): AnyElysia {
  return portRoutes(deps, ADAPTERS[name](deps));
}

export function mainPortRoutes(deps: PortDeps): AnyElysia {
  const info = { title: deps.settings.name, version: VERSION };
  const description = router(deps.log).get(
    "/openapi.json",
    async ({ http }) => (await import("./http/openapi.ts")).openApiDocument(app, info, http.baseUrl),
    schemas({}, "This description"),
  );
  const adapters = ADAPTER_NAMES.map((name) => ADAPTERS[name](deps));
  const metrics = metricsRoute(deps.metrics, deps.log);
  const app: AnyElysia = portRoutes(
    deps,
    taskApiRoutes(deps),
    profileRoutes(deps),
    flowRoutes(deps),
    metrics,
    consoleRoutes(deps),
    ...adapters,
    description,
  );
  return app;
}
