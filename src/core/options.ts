import type { Settings } from "../settings.ts";
import { webAddress } from "./addresses.ts";
import { WRITE_MODES, type WriteMode } from "./approval.ts";
import { invalid } from "./error.ts";
import type { Turn } from "./message.ts";
import { narrowPolicy, normalizeHost, type OnExcess, type Policy, type PolicyRequest } from "./policy.ts";
import type { CamelCased, WireOptions } from "./task-options.ts";
import type { TraceContext } from "./telemetry.ts";
import type { EarlierRow } from "./tool-task.ts";
import type { TraceLevel } from "./trace.ts";

/** How a request arrived. It differs between two sends of one task. */
export interface Origin {
  api: "a2a" | "tasks" | "mcp" | "openai" | "anthropic" | "console" | "cli";
  traceContext?: TraceContext;
  /** It came to a port with only one API, whose callers may be trusted less than those of the main port. */
  separatePort?: boolean;
}

/** Requests over A2A and MCP may name their caller's own saved logins, and none of the operator's logins or proxies. */
export function isFromAgent(origin: Origin | undefined): boolean {
  return origin?.api === "a2a" || origin?.api === "mcp";
}

/** What a request may ask for. A new option goes in `task-options.ts`, and in `resolveOptions` if a setting bears on it. */
export interface TaskOptions extends CamelCased<Omit<WireOptions, "mode" | "policy" | "end_session">> {
  policy?: PolicyRequest;
  endContext?: boolean;
  /** The task service puts this in place of `secrets`, which are never stored in clear. */
  encryptedSecrets?: string;
  /** The context is new, and its id is the server's choice. */
  unnamedContext?: boolean;
  /** For protocols whose callers send the conversation themselves; it stands in for the context's own. */
  history?: Turn[];
  /** The task runs the tool that its request names (see tool-task.ts), in place of the runner. */
  toolCall?: "once" | "each";
  /** For a retry of a batch: the rows that are left, in place of those of its request. */
  retried?: { rows: Record<string, unknown>[]; earlier: EarlierRow[] };
  origin?: Origin;
}

/** The options that belong to a context: its later turns inherit them, and they are fixed once it has used the browser. */
export const CONTEXT_OPTIONS = ["profile", "browser"] as const satisfies (keyof TaskOptions)[];
export type ContextOptions = Pick<TaskOptions, (typeof CONTEXT_OPTIONS)[number]>;

/** What a turn runs under. It is stored with a task. */
export interface ResolvedOptions extends TaskOptions {
  policy: Policy;
  writes: WriteMode;
  wallClockSecs: number;
  trace: TraceLevel;
  retry: "never" | "before-side-effect" | "always";
  /** The operator's login, for a context that names none. */
  defaultProfile: string | null;
}

function hostOf(site: string): string {
  const host = normalizeHost(site) || webAddress(site.trim())?.hostname;
  if (!host) throw invalid(`sites: ${JSON.stringify(site)} is not a host name.`, "sites");
  return host;
}

/**
 * A request's options within the operator's settings. Given stored options, it tightens them to the settings of today,
 * and never loosens them.
 */
export function resolveOptions(
  { settings, policy }: { settings: Settings; policy: Policy },
  asked: TaskOptions & Pick<Partial<ResolvedOptions>, "defaultProfile">,
  onExcess: OnExcess = () => {},
): ResolvedOptions {
  const atMost = <Limit extends number | undefined>(
    field: string,
    value: number | undefined,
    limit: Limit,
  ): number | Limit => {
    if (value === undefined || limit === undefined || value <= limit) return value ?? limit;
    onExcess(field, String(limit));
    return limit;
  };
  // Only the caller knows whether its own task is safe to repeat, so this one it may switch on.
  const idempotent = asked.idempotent ?? settings.idempotent;
  const { writes = settings.writes } = asked;
  const isLooser = WRITE_MODES.indexOf(writes) < WRITE_MODES.indexOf(settings.writes);
  if (isLooser) onExcess("writes", settings.writes);
  return {
    ...asked,
    writes: isLooser ? settings.writes : writes,
    sites: asked.sites?.map(hostOf),
    defaultProfile: asked.defaultProfile === undefined ? (settings.taskProfile ?? null) : asked.defaultProfile,
    policy: narrowPolicy(policy, asked.policy, onExcess),
    wallClockSecs: atMost("wall_clock_secs", asked.wallClockSecs, settings.wallClockSecs),
    tokenBudget: atMost("token_budget", asked.tokenBudget, settings.tokenBudget),
    concurrency: asked.concurrency && atMost("concurrency", asked.concurrency, settings.concurrency),
    trace: asked.trace ?? settings.trace,
    retry: settings.noRetry || asked.noRetry ? "never" : idempotent ? "always" : "before-side-effect",
  };
}
