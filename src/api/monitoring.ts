import type { AnyElysia } from "elysia";
import type { Logger } from "../core/log.ts";
import type { Health, Metric } from "../tasks/health.ts";
import { publicRouter, router, schemas } from "./http/router.ts";

function prometheusText({ name, help, value }: Metric): string {
  const samples =
    typeof value === "number"
      ? [`${name} ${value}`]
      : Object.entries(value).map(([state, count]) => `${name}{state="${state}"} ${count}`);
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...samples, ""].join("\n");
}

export function healthRoutes(health: Health, log: Logger): AnyElysia {
  return publicRouter(log)
    .get("/healthz", () => ({ status: "ok" }), schemas({}, "Whether the process is up"))
    .get(
      "/readyz",
      () => {
        // The route is public, so it names the part and leaves the details to the log.
        const failing = Object.entries(health.problems()).flatMap(([part, problem]) => (problem ? [part] : []));
        if (failing.length === 0) return Response.json({ status: "ready" });
        return Response.json({ status: "not ready", failing }, { status: 503 });
      },
      schemas({}, "Whether the server can take work"),
    );
}

export function metricsRoute(metrics: () => Promise<Metric[]>, log: Logger): AnyElysia {
  const headers = { "content-type": "text/plain; version=0.0.4; charset=utf-8" };
  return router(log).get(
    "/metrics",
    async () => new Response((await metrics()).map(prometheusText).join(""), { headers }),
    schemas({ mediaType: "text/plain" }, "Prometheus metrics"),
  );
}
