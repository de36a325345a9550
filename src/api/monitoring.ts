import { type AnyElysia, Elysia } from "elysia";
import type { Health, Metric } from "../tasks/health.ts";
import { described } from "./http/openapi.ts";

function prometheusText({ name, help, value }: Metric): string {
  const samples =
    typeof value === "number"
      ? [`${name} ${value}`]
      : Object.entries(value).map(([state, count]) => `${name}{state="${state}"} ${count}`);
  const type = name.endsWith("_total") ? "counter" : "gauge";
  return [`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...samples, ""].join("\n");
}

export function healthRoutes(health: Health): AnyElysia {
  return new Elysia()
    .get("/healthz", () => Response.json({ status: "ok" }), described("Whether the process is up"))
    .get(
      "/readyz",
      () => {
        // The route is public, so it names the part and leaves the details to the log.
        const failing = Object.entries(health.problems()).flatMap(([part, problem]) => (problem ? [part] : []));
        if (failing.length === 0) return Response.json({ status: "ready" });
        return Response.json({ status: "not ready", failing }, { status: 503 });
      },
      described("Whether the server can take work"),
    );
}

export function metricsRoute(metrics: () => Promise<Metric[]>): AnyElysia {
  const headers = { "content-type": "text/plain; version=0.0.4; charset=utf-8" };
  return new Elysia().get(
    "/metrics",
    async () => new Response((await metrics()).map(prometheusText).join(""), { headers }),
    described("Prometheus metrics", { replyType: "text/plain" }),
  );
}
