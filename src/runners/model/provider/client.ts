import type { LanguageModelV4CallOptions, LanguageModelV4Prompt } from "@ai-sdk/provider";
import { ErrandError } from "../../../core/error.ts";
import { sleep } from "../../../core/time.ts";
import type { RunContext } from "../../../core/tool.ts";
import type { Transcript } from "../transcript.ts";
import { CacheKey } from "./cache-key.ts";
import { classifyFailure, type ProviderFailure } from "./errors.ts";
import type { Model } from "./model.ts";
import { promptFor } from "./prompt.ts";
import type { Hint } from "./provider.ts";
import { Retries } from "./retries.ts";
import { type ModelReply, streamReply, tokenCounts } from "./stream.ts";
import { ModelTools, type NamedTool } from "./tool-list.ts";
import { TruncationDetector } from "./truncation.ts";

/** The share of a context window that the prompt may fill. The rest is for the reply. */
const PROMPT_SHARE = 0.875;
/** Estimates err high, so a prompt is refused unsent only when it is this far over the window. */
const SURELY_OVER = 1.25;
const WIDEN =
  "Give the model a larger context window (for Ollama, OLLAMA_CONTEXT_LENGTH) and set ERRAND_MODEL_CONTEXT_TOKENS to it.";

/** One task's requests to the model. What it learns from a refusal holds for that task alone. */
export class ModelClient implements Disposable {
  readonly #tools: ModelTools;
  readonly #cacheKey: CacheKey;
  readonly #truncation = new TruncationDetector();
  #hints: Hint[];
  #contextTokens: number | undefined;
  #seesImages = true;
  #isFirstReply = true;

  constructor(
    readonly model: Model,
    private readonly transcript: Transcript,
    tools: Iterable<NamedTool>,
    private readonly ctx: RunContext,
  ) {
    this.#tools = new ModelTools(tools, ctx.log);
    this.#hints = model.provider.hints?.(model.id).filter((hint) => hint !== false) ?? [];
    if (model.contextTokens) this.#limitTo(model.contextTokens);
    this.#cacheKey = new CacheKey(ctx.owner);
  }

  [Symbol.dispose](): void {
    this.#cacheKey[Symbol.dispose]();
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
      const result = await streamReply(model, this.#callOptions(prompt, maxOutputTokens), ctx.signal).catch((error) => {
        span?.end({ errorKind: ctx.signal.aborted ? "canceled" : "failed" });
        ctx.signal.throwIfAborted();
        return classifyFailure(error, model);
      });
      if ("usage" in result) span?.end({ finishReason: result.finishReason.unified, usage: tokenCounts(result.usage) });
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
    return promptFor(
      model,
      this.#tools.toModel(transcript.prompt()),
      this.#hints.find((hint) => hint.cacheMarks)?.cacheMarks,
    );
  }

  #callOptions(prompt: LanguageModelV4Prompt, budgeted: number | undefined): LanguageModelV4CallOptions {
    const { provider, commonOptions, providerOptions } = this.model;
    const hinted = this.#hints.find((hint) => hint.maxOutputTokens)?.maxOutputTokens;
    const limits = [budgeted, commonOptions.maxOutputTokens ?? hinted].filter((it) => it !== undefined);
    const own = {
      ...provider.options?.(this.#cacheKey.value, commonOptions.reasoning),
      ...Object.assign({}, ...this.#hints.map(({ options }) => options)),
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
    // Bedrock refuses a cache mark with a 403, so even that is not final.
    const hints = this.#hints.length;
    this.#hints = this.#hints.filter(({ refusal }) => !refusal.test(cause));
    if (this.#hints.length < hints) return;
    if (kind !== "permanent") {
      if (kind === "bad-request" && this.#tools.dropRefused(cause)) return transcript.dropReplies();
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
    ctx.recordModelCall({ model: model.name, ...tokenCounts(usage), ms });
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
