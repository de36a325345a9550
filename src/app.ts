import type { Browser } from "./core/browser.ts";
import { checkGrants, pairsOf } from "./core/grants.ts";
import type { Logger } from "./core/log.ts";
import type { Policy } from "./core/policy.ts";
import type { Backend, Queue } from "./core/queue.ts";
import type { Remotes } from "./core/remote.ts";
import type { TaskService } from "./core/service.ts";
import type { Store } from "./core/store.ts";
import type { RegisteredTool, Runner, ToolSource } from "./core/tool.ts";
import { Egress } from "./net/egress.ts";
import { type Environment, policyOf } from "./read-settings.ts";
import { connectRemotes } from "./remote/index.ts";
import { createJobs, replayTool } from "./runners/flow/index.ts";
import { runSteps } from "./runners/steps/index.ts";
import { parseSteps } from "./runners/steps/parse.ts";
import { settingWarnings } from "./setting-warnings.ts";
import type { Settings } from "./settings.ts";
import { Flows } from "./store/flows.ts";
import { Profiles } from "./store/profiles.ts";
import { openLocalStore } from "./store/sqlite.ts";
import { ContextOptionsStore } from "./tasks/context-options.ts";
import type { WorkerDeps } from "./tasks/deps.ts";
import { createHealth, type Health } from "./tasks/health.ts";
import { localQueue } from "./tasks/local-queue.ts";
import { DefaultTaskService } from "./tasks/service.ts";
import { Worker } from "./tasks/worker.ts";
import { startTelemetry } from "./telemetry/index.ts";
import { showingErrors } from "./tools/errors.ts";
import { loadOperatorTools } from "./tools/operator.ts";
import { ToolRegistry } from "./tools/registry.ts";
import { loadSecrets } from "./tools/secrets/index.ts";

/** What a program that embeds Errand adds to it. */
export interface HostExtensions {
  tools?: readonly RegisteredTool[];
  toolSource?: ToolSource;
  runner?: Runner;
}

export interface AppOptions extends HostExtensions {
  settings: Settings;
  env: Environment;
  log: Logger;
  /** A command shares the data folder with a server, and leaves the server's work alone. */
  role: "server" | "command";
  policy?: Policy;
}

/** Everything behind the APIs. No task runs until `queue.start()`. */
export interface App extends AsyncDisposable {
  settings: Settings;
  log: Logger;
  policy: Policy;
  service: TaskService;
  queue: Queue;
  store: Store;
  egress: Egress;
  remotes: Remotes;
  health: Health;
}

export async function createApp(options: AppOptions): Promise<App> {
  const { settings, env, log, policy = policyOf(settings) } = options;
  await using opened = new AsyncDisposableStack();
  const { store, queueFor, checkLease } = await openBackend(options);
  opened.defer(() => store.close());
  const telemetry = opened.adopt(await startTelemetry(settings, env, log), (it) => it?.close());
  const egress = new Egress(env);

  let browser: Browser | undefined;
  if (settings.taskMode !== "tools") {
    const { createBrowser } = await import("./browser/index.ts");
    browser = opened.adopt(createBrowser({ settings, egress, policy, log }), (it) => it.close());
  }

  for (const warning of settingWarnings(settings, env)) log.warn(warning);
  // The default profile is every caller's.
  const grantable = settings.offeredProfiles.filter((name) => name !== settings.taskProfile);
  checkGrants(
    "ERRAND_PROFILE_CALLERS",
    settings.profileCallers,
    grantable,
    "ERRAND_OFFERED_PROFILES, or is the default",
  );
  checkGrants(
    "ERRAND_PROXY_CALLERS",
    settings.proxyCallers,
    pairsOf(settings.proxies).map(([name]) => name),
    "ERRAND_PROXIES",
  );
  const profiles = new Profiles(settings, store.records);
  for (const name of [settings.taskProfile ?? [], settings.offeredProfiles].flat()) await profiles.loadOperator(name);
  const secrets = await loadSecrets(settings.secretsFile, {
    records: store.records,
    exclusively: (name, work) => queue.exclusively(name, work),
  });
  const model = settings.model
    ? await (await import("./runners/model/loop.ts")).createModelRunner(settings, env)
    : undefined;
  const operatorRunner = options.runner ?? (await scriptRunner(settings, opened));
  const runner = (operatorRunner && showingErrors(operatorRunner)) ?? model ?? (await fallbackRunner(settings));

  const flows = new Flows(store.records);
  const jobs = createJobs({ model, flows }, operatorRunner || !browser ? runner : undefined);
  const tools = [
    ...(await builtInTools(settings, replayTool({ model, flows }))),
    ...(await loadOperatorTools(settings.tools)),
  ];
  const remotes = opened.adopt(await connectRemotes({ settings, env, log, egress }), (it) => it.close());
  const registry = new ToolRegistry(
    tools.concat(options.tools ?? []),
    [options.toolSource ?? [], remotes].flat(),
    jobs.tools,
  );

  const deps: WorkerDeps = {
    settings,
    policy,
    store,
    contextOptions: new ContextOptionsStore(store.records),
    registry,
    runner,
    plainSteps(text) {
      const steps = parseSteps(text);
      return (ctx) => runSteps(steps, ctx);
    },
    flows,
    jobs,
    secrets,
    browser,
    profiles,
    egress,
    log,
    telemetry,
  };
  const worker = new Worker({ ...deps, checkLease });
  const queue: Queue = opened.adopt(queueFor(worker), (it) => it.stop(0));
  const service = new DefaultTaskService(deps, queue, worker.contexts);
  const health = createHealth(deps, worker, queue);
  const owned = opened.move();
  const dispose = (): Promise<void> => owned.disposeAsync();
  return { settings, log, policy, service, queue, store, egress, remotes, health, [Symbol.asyncDispose]: dispose };
}

async function openBackend({ settings, role, log }: AppOptions): Promise<Backend> {
  if (settings.natsUrl.length > 0) {
    if (role === "server") return await (await import("./fleet/index.ts")).joinFleet(settings, log);
    log.warn("Only `errand serve` joins a fleet, so this runs on this machine alone; `errand send` reaches the fleet");
  }
  const store = openLocalStore(settings, role, log);
  return { store, queueFor: (worker) => localQueue(worker, store.unfinished) };
}

async function scriptRunner(settings: Settings, opened: AsyncDisposableStack): Promise<Runner | undefined> {
  if (!settings.headlessScript) return undefined;
  const { createScriptRunner } = await import("./runners/script/index.ts");
  return opened.use(await createScriptRunner(settings.headlessScript)).run;
}

async function fallbackRunner({ taskMode }: Settings): Promise<Runner> {
  if (taskMode === "tools") return (await import("./runners/none.ts")).explainToolCalls;
  return (await import("./runners/steps/index.ts")).runPlainSteps;
}

async function builtInTools(settings: Settings, replay: RegisteredTool): Promise<RegisteredTool[]> {
  if (settings.taskMode === "tools") return [];
  const { browserTools } = await import("./browser/tools/index.ts");
  const { fileTools } = await import("./tools/system/files.ts");
  const { shellTool } = await import("./tools/system/shell.ts");
  const { programTool } = await import("./runners/program/index.ts");
  const system = [...fileTools, shellTool(settings.wallClockSecs)];
  return [...browserTools(settings), ...system, programTool(settings.maxActions), replay];
}
