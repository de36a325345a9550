import {
  type Attributes,
  type Context,
  defaultTextMapGetter,
  defaultTextMapSetter,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  type Tracer,
  trace,
} from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { messageOf } from "../core/error.ts";
import type { Logger } from "../core/log.ts";
import type { Span, SpanResult, Telemetry, TraceContext } from "../core/telemetry.ts";
import { within } from "../core/time.ts";
import type { Settings } from "../settings.ts";
import { VERSION } from "../version.ts";
import type { TelemetryConfig } from "./config.ts";

/** A collector that is down holds up an exit for no longer. */
const LAST_EXPORT_MS = 3000;

/** Where the GenAI conventions have another name for a provider than ERRAND_MODEL does. */
const PROVIDER_NAMES: Record<string, string> = {
  google: "gcp.gemini",
  vertex: "gcp.vertex_ai",
  bedrock: "aws.bedrock",
  azure: "azure.ai.openai",
  mistral: "mistral_ai",
};

const w3c = new W3CTraceContextPropagator();

function modelAttributes(setting: string): Attributes {
  const [provider = "", model] = setting.split(/\/(.*)/);
  return { "gen_ai.provider.name": PROVIDER_NAMES[provider] ?? provider, "gen_ai.request.model": model };
}

/** Spans as the GenAI conventions name them. Parents are passed by hand, so that nothing global is registered. */
class GenAiSpan implements Span {
  constructor(
    private readonly tracer: Tracer,
    private readonly context: Context,
  ) {}

  start(operation: string, subject: unknown, attributes: Attributes, kind = SpanKind.INTERNAL): Span {
    const options = { kind, attributes: { "gen_ai.operation.name": operation, ...attributes } };
    const span = this.tracer.startSpan(`${operation} ${subject}`, options, this.context);
    return new GenAiSpan(this.tracer, trace.setSpan(this.context, span));
  }

  startTool(name: string): Span {
    return this.start("execute_tool", name, { "gen_ai.tool.name": name, "gen_ai.tool.type": "function" });
  }

  startModelCall(model: string): Span {
    const attributes = modelAttributes(model);
    return this.start("chat", attributes["gen_ai.request.model"], attributes, SpanKind.CLIENT);
  }

  traceContext(): TraceContext {
    const carrier = {} as TraceContext;
    w3c.inject(this.context, carrier, defaultTextMapSetter);
    return carrier;
  }

  end({ errorKind, state, finishReason, usage }: SpanResult = {}): void {
    const span = trace.getSpan(this.context);
    span?.setAttributes({
      "error.type": errorKind,
      "errand.task.state": state,
      "gen_ai.response.finish_reasons": finishReason ? [finishReason] : undefined,
      "gen_ai.usage.input_tokens": usage?.inputTokens,
      "gen_ai.usage.cache_read.input_tokens": usage?.cachedInputTokens,
      "gen_ai.usage.cache_creation.input_tokens": usage?.cacheWriteTokens,
      "gen_ai.usage.output_tokens": usage?.outputTokens,
    });
    if (errorKind) span?.setStatus({ code: SpanStatusCode.ERROR });
    span?.end();
  }
}

/** It reads its endpoint, headers, compression, timeout and certificates from the process's environment. */
async function loggingExporter({ protocol }: TelemetryConfig, log: Logger): Promise<SpanExporter> {
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  const exporter = new OTLPTraceExporter();
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error) log.warn({ reason: messageOf(result.error), spans: spans.length }, "Spans were not exported");
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

export async function exportSpans(config: TelemetryConfig, { name, model }: Settings, log: Logger): Promise<Telemetry> {
  const root = new TraceIdRatioBasedSampler(config.sampleRatio);
  const exporter = await loggingExporter(config, log);
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "errand", "service.version": VERSION }))
      .merge(detectResources({ detectors: [envDetector] })),
    sampler: config.followsParent ? new ParentBasedSampler({ root }) : root,
    spanProcessors: [new BatchSpanProcessor({ exporter, scheduledDelayMillis: config.exportDelayMs })],
  });
  const tracer = provider.getTracer("errand", VERSION);
  const callerSpan = (parent: TraceContext | undefined): GenAiSpan =>
    new GenAiSpan(tracer, w3c.extract(ROOT_CONTEXT, parent, defaultTextMapGetter));
  return {
    callerSpan,
    startTask: ({ id, contextId, options: { origin } }) =>
      callerSpan(origin?.traceContext).start("invoke_agent", name, {
        ...(model && modelAttributes(model)),
        "gen_ai.agent.name": name,
        "gen_ai.conversation.id": contextId,
        "errand.task.id": id,
        "errand.api": origin?.api,
      }),
    // An export that fails has been logged.
    close: async () =>
      void (await within(
        LAST_EXPORT_MS,
        provider.shutdown().catch(() => {}),
      )),
  };
}
