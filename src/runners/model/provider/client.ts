import type { LanguageModelV4CallOptions, LanguageModelV4Prompt } from "@ai-sdk/provider";
import { ErrandError } from "../../../core/error.ts";
import type { SpanResult } from "../../../core/telemetry.ts";
import { sleep } from "../../../core/time.ts";
import type { RunContext } from "../../../core/tool.ts";
import type { Transcript } from "../transcript.ts";
import { classifyFailure, type ProviderFailure } from "./errors.ts";
import type { Model } from "./model.ts";
import { promptFor } from "./prompt.ts";
import type { Hints } from "./provider.ts";
import { Retries } from "./retries.ts";
import { type ModelReply, streamReply } from "./stream.ts";
import { ModelTools, type NamedTool } from "./tool-list.ts";
import { TruncationDetector } from "./truncation.ts";

/** The share of a context window that the prompt may fill. The rest is for the reply. */
const PROMPT_SHARE = 0.875;
/** Estimates err high, so a prompt is refused unsent only when it is this far over the window. */
const SURELY_OVER = 1.25;
const WIDEN =
  "Give the model a larger context window (for Ollama, OLLAMA_CONTEXT_LENGTH) and set ERRAND_MODEL_CONTEXT_TOKENS to it.";

/** One task's requests to the model. What it learns from a refusal holds for that task alone. */
export class ModelClient {
  readonly #tools: ModelTools;
  readonly #cacheKey = crypto.randomUUID();
  readonly #truncation = new TruncationDetector();
  #hints: Hints | undefined;
  #contextTokens: number | undefined;
  #seesImages = true;
  #isFirstReply = true;

  constructor(
    private readonly model: Model,
    private readonly transcript: Transcript,
    tools: Iterable<NamedTool>,
    private readonly ctx: RunContext,
  ) {
    this.#tools = new ModelTools(tools, ctx.log);
    this.#hints = model.provider.hints?.(model.id) || undefined;
    if (model.contextTokens) this.#limitTo(model.contextTokens);
  }

  /** An estimate of the next request's size. */
  tokens(): number {
    return this.transcript.tokens() + this.#tools.tokens();
  }

  /** The model's next reply. Transient failures are waited out, and a request that it cannot take is cut to fit. */
  async reply(maxOutputTokens?: number): Promise<ModelReply> {
    const { model, ctx } = this;
    const retries = new Retries();
    for (;;) {
      const prompt = this.#nextPrompt();
      const started = performance.now();
      const span = ctx.span?.startModelCall(model.name);
      const result = await streamReply(model.api, this.#callOptions(prompt, maxOutputTokens), ctx.signal).catch(
        (error) => {
          span?.end({ errorKind: ctx.signal.aborted ? "canceled" : "failed" });
          ctx.signal.throwIfAborted();
          return classifyFailure(error, model);
        },
      );
      if ("usage" in result) span?.end(spanResult(result));
      if ("kind" in result) await this.#recover(result, retries);
      else if (!this.#wasTruncated(prompt, result, started)) return this.#accept(result);
    }
  }

  #nextPrompt(): LanguageModelV4Prompt {
    const { transcript, model } = this;
    if (!this.#seesImages) transcript.dropImages("this model takes no images");
    const window = this.#contextTokens ?? Number.POSITIVE_INFINITY;
    while (this.tokens() > window && transcript.shrink());
    if (this.tokens() > window * SURELY_OVER) {
      const sizes = `it needs about ${this.tokens()} tokens, and there are ${window}`;
      throw new ErrandError("failed", `The task is too long for the context of ${model.name}: ${sizes}. ${WIDEN}`);
    }
    if (!this.#contextTokens && this.#truncation.mayOverflow(this.tokens())) transcript.repeatTask();
    return promptFor(model, this.#tools.toModel(transcript.prompt()));
  }

  #callOptions(prompt: LanguageModelV4Prompt, budgeted: number | undefined): LanguageModelV4CallOptions {
    const { provider, commonOptions, providerOptions } = this.model;
    const limits = [budgeted, commonOptions.maxOutputTokens ?? this.#hints?.maxOutputTokens].filter(
      (it) => it !== undefined,
    );
    const own = {
      ...provider.options?.(this.#cacheKey, commonOptions.reasoning),
      ...this.#hints?.options,
      ...providerOptions,
    };
    return {
      ...commonOptions,
      prompt,
      tools: this.#tools.definitions(),
      maxOutputTokens: limits.length > 0 ? Math.min(...limits) : undefined,
      providerOptions: { [provider.namespace]: own },
    };
  }

  /** Returns once it is worth trying again, and throws if it never will be. */
  async #recover(failure: ProviderFailure, retries: Retries): Promise<void> {
    const { transcript, ctx } = this;
    const { kind, cause, message } = failure;
    if (kind === "overloaded" || kind === "transient") {
      const waitMs = retries.next(failure, ctx.timeLeftMs());
      ctx.progress(`The model did not answer (${cause}). Trying again in ${Math.ceil(waitMs / 1000)} s.`);
      return await sleep(waitMs, ctx.signal);
    }
    if (kind !== "permanent") {
      if (this.#hints?.refusal.test(cause)) {
        this.#hints = undefined;
        return;
      }
      if (kind === "bad-request" && this.#tools.dropRefused(cause)) return;
      if (kind === "too-long" && transcript.shrink()) return;
      // Servers word a bad image in too many ways to list, so any refusal is tried once without images.
      if (transcript.hasImages()) {
        ctx.progress(`The images are left out, as the provider refused the request (${cause}).`);
        if (kind === "no-images") this.#seesImages = false;
        else transcript.dropImages("the provider could not take it");
        return;
      }
    }
    throw new ErrandError("failed", message);
  }

  /** Such a reply may have been written without the task, so it is paid for and never run. */
  #wasTruncated(prompt: LanguageModelV4Prompt, { usage }: ModelReply, started: number): boolean {
    const { model, ctx } = this;
    const count = usage.inputTokens.total ?? 0;
    const sizes = { tokens: this.tokens(), toolTokens: this.#tools.tokens() };
    const window = model.provider.truncates && this.#truncation.check(prompt, sizes, count);
    if (!window) return false;
    const ms = Math.round(performance.now() - started);
    ctx.recordModelCall({ inputTokens: count, cachedInputTokens: 0, outputTokens: usage.outputTokens.total ?? 0, ms });
    const cut = `The server of ${model.name} cut the prompt: it counted ${count} tokens of about ${sizes.tokens}.`;
    this.#limitTo(window);
    if (this.tokens() >= sizes.tokens && !this.transcript.shrink()) throw new ErrandError("failed", `${cut} ${WIDEN}`);
    ctx.progress(`${cut} The conversation is compacted to fit ${window}.`);
    return true;
  }

  #accept(reply: ModelReply): ModelReply {
    if (this.#isFirstReply && reply.ignoredOptions.length > 0) {
      this.ctx.log.warn(`${this.model.name} does not take these options: ${reply.ignoredOptions.join(", ")}`);
    }
    this.#isFirstReply = false;
    return { ...reply, parts: this.#tools.fromModel(reply.parts) };
  }

  #limitTo(contextTokens: number): void {
    this.#contextTokens = contextTokens;
    this.transcript.limitTo(contextTokens * PROMPT_SHARE - this.#tools.tokens());
  }
}

function spanResult({ finishReason, usage: { inputTokens, outputTokens } }: ModelReply): SpanResult {
  const usage = {
    inputTokens: inputTokens.total,
    cachedInputTokens: inputTokens.cacheRead,
    outputTokens: outputTokens.total,
  };
  return { finishReason: finishReason.unified, usage };
}
