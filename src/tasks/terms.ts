import { askedForMore, narrowPolicy, type Policy } from "../core/policy.ts";
import type { TaskOptions } from "../core/task.ts";
import type { WorkerParts } from "./parts.ts";

/** What a task runs under: the operator's settings as its request has narrowed them. */
export interface Terms {
  policy: Policy;
  wallClockSecs: number;
  tokenBudget?: number;
  idempotent: boolean;
  noRetry: boolean;
}

function atMost(field: string, asked: number | undefined, limit: number | undefined): number | undefined {
  if (asked !== undefined && limit !== undefined && asked > limit) throw askedForMore(field, String(limit));
  return asked;
}

export function termsOf({ settings, policy }: WorkerParts, options: TaskOptions): Terms {
  return {
    policy: narrowPolicy(policy, options.policy),
    wallClockSecs: atMost("wall_clock_secs", options.wallClockSecs, settings.wallClockSecs) ?? settings.wallClockSecs,
    tokenBudget: atMost("token_budget", options.tokenBudget, settings.tokenBudget) ?? settings.tokenBudget,
    // Only the caller knows whether its own task is safe to repeat, so this one it may switch on.
    idempotent: options.idempotent ?? settings.idempotent,
    noRetry: settings.noRetry || (options.noRetry ?? false),
  };
}
