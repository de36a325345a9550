import type { Browser, StorageState } from "../core/browser.ts";
import type { FlowStore } from "../core/flow.ts";
import type { Logger } from "../core/log.ts";
import type { Origin } from "../core/options.ts";
import type { NetworkPolicy, Policy } from "../core/policy.ts";
import type { Backend } from "../core/queue.ts";
import type { ProfileInfo } from "../core/service.ts";
import type { Store } from "../core/store.ts";
import type { Caller } from "../core/task.ts";
import type { Telemetry } from "../core/telemetry.ts";
import type { RunContext, Runner } from "../core/tool.ts";
import type { Jobs } from "../core/work.ts";
import type { Settings } from "../settings.ts";
import type { ToolRegistry } from "../tools/registry.ts";
import type { SecretStore } from "../tools/secrets/index.ts";
import type { ContextOptionsStore } from "./context-options.ts";

/** What tasks are run with. */
export interface WorkerDeps extends Pick<Backend, "checkLease"> {
  settings: Settings;
  /** The operator's. */
  policy: Policy;
  store: Store;
  contextOptions: ContextOptionsStore;
  registry: ToolRegistry;
  runner: Runner;
  /** Throws if the text is not plain steps. */
  plainSteps(text: string): (ctx: RunContext) => unknown;
  flows: FlowStore;
  jobs: Jobs;
  /** The operator's. Work in a context uses the context's, which has its caller's too. */
  secrets: SecretStore;
  browser?: Browser;
  profiles: {
    load(caller: Caller, name: string): Promise<StorageState>;
    checkMayUse(caller: Caller, name: string, origin?: Origin): Promise<void>;
    checkMaySave(caller: Caller, name: string, origin?: Origin): Promise<void>;
    list(caller: Caller): Promise<ProfileInfo[]>;
    delete(caller: Caller, name: string): Promise<void>;
    loadOperator(name: string): Promise<StorageState>;
    save(caller: Caller, name: string, state: StorageState, origin?: Origin): Promise<string[]>;
  };
  egress: { fetch(url: string, init: RequestInit, policy: NetworkPolicy): Promise<Response> };
  log: Logger;
  telemetry?: Telemetry;
}
