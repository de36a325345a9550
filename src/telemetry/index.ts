import type { Logger } from "../core/log.ts";
import type { Telemetry } from "../core/telemetry.ts";
import type { Environment } from "../read-settings.ts";
import type { Settings } from "../settings.ts";
import { readTelemetryConfig } from "./config.ts";

/** Loads the SDK only if spans are asked for. */
export async function startTelemetry(
  settings: Settings,
  env: Environment,
  log: Logger,
): Promise<Telemetry | undefined> {
  try {
    const config = readTelemetryConfig(env);
    return config && (await (await import("./otlp.ts")).exportSpans(config, settings, log));
  } catch (error) {
    // Platforms set these variables for every program, so the specification has a bad one logged and not fatal.
    log.warn({ err: error }, "OpenTelemetry is off");
    return undefined;
  }
}
