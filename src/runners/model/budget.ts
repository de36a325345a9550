import type { LanguageModelV4Usage } from "@ai-sdk/provider";
import { ErrandError } from "../../core/error.ts";
import type { Counters, RunContext } from "../../core/tool.ts";
import type { Settings } from "../../settings.ts";

const MIN_OUTPUT = 64;
/** With more room than this, the provider's own cap on a reply applies. */
const AMPLE_OUTPUT = 8192;

export type LoopLimits = Pick<Settings, "maxSteps" | "maxActions">;

/** What one task may still spend: replies, actions and tokens. */
export class Budget {
  readonly #limits: LoopLimits;
  readonly #maxTokens: number;
  /** The turn's, so that a flow which hands over to the model spends from the task that called it. */
  readonly #spent: Counters;
  /** The provider's count of the last request less our estimate of it, which corrects the next estimate. */
  #error = 0;
  #repliedWithNoActions = false;

  constructor(limits: LoopLimits, { counters, options }: RunContext) {
    this.#limits = limits;
    this.#maxTokens = options.tokenBudget ?? Number.POSITIVE_INFINITY;
    this.#spent = counters;
  }

  /** Admits a request of about this size, or throws. `last` says that there will be no room for another. */
  admitCall(estimate: number): { maxOutputTokens?: number; last: boolean } {
    const { maxSteps, maxActions } = this.#limits;
    const spent = this.#spent;
    if (spent.replies >= maxSteps) throw unfinished(`${maxSteps} steps (ERRAND_MAX_STEPS)`);
    if (this.#repliedWithNoActions) throw unfinished(`${maxActions} actions (ERRAND_MAX_ACTIONS)`);
    const input = Math.max(0, estimate + this.#error);
    const room = this.#maxTokens - spent.tokens - input;
    if (room < MIN_OUTPUT) throw this.#outOfTokens(`, and the next call needs about ${input + MIN_OUTPUT}`);
    spent.replies += 1;
    this.#repliedWithNoActions = spent.actions >= maxActions;
    return {
      maxOutputTokens: room < AMPLE_OUTPUT ? room : undefined,
      last: spent.replies === maxSteps || this.#repliedWithNoActions || room < input + MIN_OUTPUT,
    };
  }

  /** A provider that reports no usage is held to the estimates. */
  spend({ inputTokens, outputTokens }: LanguageModelV4Usage, estimate: { input: number; output: number }): void {
    const input = inputTokens.total || estimate.input;
    this.#error = input - estimate.input;
    this.#spent.tokens += input + (outputTokens.total || estimate.output);
  }

  /** Throws once the tokens are spent, since no reply could then read the result. */
  whyNoAction(): string | undefined {
    if (this.#spent.tokens >= this.#maxTokens) throw this.#outOfTokens("");
    const { maxActions } = this.#limits;
    return this.#spent.actions >= maxActions ? `all ${maxActions} actions are spent` : undefined;
  }

  #outOfTokens(more: string): ErrandError {
    const used = `${this.#spent.tokens} tokens were used${more}`;
    return new ErrandError("failed", `The token budget of ${this.#maxTokens} is spent (ERRAND_TOKEN_BUDGET): ${used}.`);
  }
}

function unfinished(limit: string): ErrandError {
  return new ErrandError("failed", `The task was not finished in ${limit}.`);
}
