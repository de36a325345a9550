import { exceedsLimit, narrowPolicy, type Policy } from "../core/policy.ts";
import type { TaskOptions } from "../core/task.ts";
import type { WorkerDeps } from "./deps.ts";

/** What a task runs under: the operator's settings as its request has narrowed them. */
export interface EffectiveOptions {
  policy: Policy;
  wallClockSecs: number;
  tokenBudget?: number;
  idempotent: boolean;
  noRetry: boolean;
}

function atMost(field: string, asked: number | undefined, limit: number | undefined): number | undefined {
  if (asked !== undefined && limit !== undefined && asked > limit) throw exceedsLimit(field, String(limit));
  return asked;
}

export function resolveOptions({ settings, policy }: WorkerDeps, options: TaskOptions): EffectiveOptions {
  return {
    policy: narrowPolicy(policy, options.policy),
    wallClockSecs: atMost("wall_clock_secs", options.wallClockSecs, settings.wallClockSecs) ?? settings.wallClockSecs,
    tokenBudget: atMost("token_budget", options.tokenBudget, settings.tokenBudget) ?? settings.tokenBudget,
    // Only the caller knows whether its own task is safe to repeat, so this one it may switch on.
    idempotent: options.idempotent ?? settings.idempotent,
    noRetry: settings.noRetry || (options.noRetry ?? false),
  };
}
