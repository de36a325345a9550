import type { LanguageModelV4Usage } from "@ai-sdk/provider";
import { ErrandError } from "../../core/error.ts";

const MIN_OUTPUT = 64;
/** With more room than this, the provider's own cap on a reply applies. */
const AMPLE_OUTPUT = 8192;

/** What one task may still spend. Both its model calls and its actions are held to the most steps. */
export class Budget {
  readonly #maxSteps: number;
  readonly #maxTokens: number;
  #calls = 0;
  #actions = 0;
  #tokens = 0;
  /** The provider's count of the last request less our estimate of it, which corrects the next estimate. */
  #error = 0;

  constructor(maxSteps: number, tokenBudget = Number.POSITIVE_INFINITY) {
    this.#maxSteps = maxSteps;
    this.#maxTokens = tokenBudget;
  }

  /** Admits a request of about this size, or throws. `last` says that there will be no room for another. */
  admitCall(estimate: number): { maxOutputTokens?: number; last: boolean } {
    if (this.#calls >= this.#maxSteps) throw this.#outOfSteps();
    const input = Math.max(0, estimate + this.#error);
    const room = this.#maxTokens - this.#tokens - input;
    if (room < MIN_OUTPUT) throw this.#outOfTokens(`, and the next call needs about ${input + MIN_OUTPUT}`);
    this.#calls += 1;
    return {
      maxOutputTokens: room < AMPLE_OUTPUT ? room : undefined,
      last: this.#calls === this.#maxSteps || this.#actions === this.#maxSteps || room < input + MIN_OUTPUT,
    };
  }

  /** A provider that reports no usage is held to the estimates. */
  spend({ inputTokens, outputTokens }: LanguageModelV4Usage, estimate: { input: number; output: number }): void {
    const input = inputTokens.total || estimate.input;
    this.#error = input - estimate.input;
    this.#tokens += input + (outputTokens.total || estimate.output);
  }

  admitAction(): void {
    if (this.#tokens >= this.#maxTokens) throw this.#outOfTokens("");
    if (this.#actions >= this.#maxSteps) throw this.#outOfSteps();
    this.#actions += 1;
  }

  #outOfSteps(): ErrandError {
    return new ErrandError("failed", `The task was not finished in ${this.#maxSteps} steps (ERRAND_MAX_STEPS).`);
  }

  #outOfTokens(more: string): ErrandError {
    const used = `${this.#tokens} tokens were used${more}`;
    return new ErrandError("failed", `The token budget of ${this.#maxTokens} is spent (ERRAND_TOKEN_BUDGET): ${used}.`);
  }
}
