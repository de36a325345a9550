import { ErrandError } from "../core/error.ts";
import type { Environment } from "../read-settings.ts";

const PROTOCOLS = ["http/protobuf", "http/json"] as const;
const SAMPLERS = ["always_on", "always_off", "traceidratio"].flatMap((name) => [name, `parentbased_${name}`]);

export interface TelemetryConfig {
  protocol: (typeof PROTOCOLS)[number];
  /** The share of new traces that is kept. */
  sampleRatio: number;
  /** Whether a caller's choice to sample counts instead. */
  followsParent: boolean;
  exportDelayMs?: number;
}

/** Reads the standard variables that the SDK leaves to us. Gives nothing unless they ask for spans, and throws for a bad one. */
export function readTelemetryConfig(env: Environment): TelemetryConfig | undefined {
  const read = (name: string): string | undefined => env[`OTEL_${name}`]?.trim().toLowerCase() || undefined;
  const forTraces = (name: string): string =>
    (read(`EXPORTER_OTLP_TRACES_${name}`) ? "EXPORTER_OTLP_TRACES_" : "EXPORTER_OTLP_") + name;
  const check = (name: string, valid: boolean, accepted: string): void => {
    if (!valid) throw new ErrandError("invalid", `OTEL_${name} is not valid; it takes ${accepted}.`);
  };
  const choice = <T extends string>(name: string, values: readonly T[], fallback: T): T => {
    const value = (read(name) ?? fallback) as T;
    check(name, values.includes(value), values.join(", "));
    return value;
  };

  const endpoint = read(forTraces("ENDPOINT"));
  const exporters = read("TRACES_EXPORTER")?.split(/\s*,\s*/) ?? (endpoint ? ["otlp"] : []);
  if (read("SDK_DISABLED") === "true" || !exporters.includes("otlp")) return undefined;
  check(
    forTraces("ENDPOINT"),
    !endpoint || /^https?:$/.test(URL.parse(endpoint)?.protocol ?? ""),
    "an http:// or https:// URL",
  );
  const sampler = choice("TRACES_SAMPLER", SAMPLERS, "parentbased_always_on");
  const sampleRatio = sampler.endsWith("ratio")
    ? Number(read("TRACES_SAMPLER_ARG") ?? 1)
    : Number(sampler.endsWith("on"));
  check("TRACES_SAMPLER_ARG", sampleRatio >= 0 && sampleRatio <= 1, "a number from 0 to 1");
  return {
    protocol: choice(forTraces("PROTOCOL"), PROTOCOLS, "http/protobuf"),
    sampleRatio,
    followsParent: sampler.startsWith("parentbased"),
    exportDelayMs: Number(read("BSP_SCHEDULE_DELAY")) || undefined,
  };
}
