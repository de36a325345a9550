import type { BrowserSession, BrowserTurn, SessionState, TaskSites } from "../core/browser.ts";
import { ErrandError, ignoreKind } from "../core/error.ts";
import { fileNamesIn, type Turn } from "../core/message.ts";
import { CONTEXT_OPTIONS, type ContextOptions, type Origin, type ResolvedOptions } from "../core/options.ts";
import type { ContextInfo } from "../core/service.ts";
import type { Caller, ContextRef } from "../core/task.ts";
import type { Workspace } from "../core/workspace.ts";
import type { SecretStore } from "../tools/secrets/index.ts";
import { decryptSecrets } from "../tools/secrets/sent.ts";
import type { WorkerDeps } from "./deps.ts";
import { maskedWorkspace } from "./masked-workspace.ts";
import type { TurnHandle } from "./turn-handle.ts";

/** In the memory of a context that is handed over. */
const SECRET_TYPED = "secret-typed";
const MAX_SECRET_SETS = 32;

/** All that another node needs to go on with a context. Plain JSON. */
export interface ContextState {
  history: readonly Turn[];
  memory: [string, unknown][];
  options?: ContextOptions;
  /** In place of `options`, from a node of version 0.1. */
  profile?: string;
  encryptedSecrets?: string[];
  sites?: TaskSites;
  endsWhenIdle: boolean;
  session?: SessionState;
  callFiles?: { workspaceId: string; names: string[] };
}

/** What the turns of one context share. */
export class Context implements ContextRef {
  readonly owner: Caller;
  readonly contextId: string;
  readonly browser?: BrowserSession;
  readonly secrets: SecretStore;
  readonly memory = new Map<string, unknown>();
  /** Its turns in order; the first is the one that may run. */
  readonly turns: TurnHandle<Context>[] = [];
  history: readonly Turn[] = [];
  lastUsedAt = Date.now();
  lastTask?: ContextInfo["task"];
  /** A task asked for the context to end; turns already queued behind it still run first. */
  endsWhenIdle = false;
  readonly #deps: WorkerDeps;
  #options: ContextOptions = {};
  #sites: TaskSites = { own: [] };
  /** By the names in each, oldest first. */
  readonly #encryptedSecrets = new Map<string, string>();
  #optionsLoaded = false;
  #defaultProfile?: string | null;
  #callWorkspace?: Workspace;

  constructor({ owner, contextId }: ContextRef, deps: WorkerDeps) {
    this.owner = owner;
    this.contextId = contextId;
    this.#deps = deps;
    this.secrets = deps.secrets.forContextOf(owner);
    this.browser = deps.browser?.session(() => this.#initialState());
  }

  /** Whether an earlier turn has left anything in it. */
  get used(): boolean {
    const remembered = this.history.length + this.memory.size + this.#encryptedSecrets.size;
    return remembered > 0 || this.#hasFiles || Boolean(this.browser?.used);
  }

  /** As a task that starts now finds it. One whose login is not whole does not count as resumed. */
  get standing(): "new" | "resumed" {
    return this.used && !this.browser?.lostLogin ? "resumed" : "new";
  }

  /** Direct tool calls have no task, so they share a workspace that lasts as long as the context. */
  get callWorkspace(): Workspace {
    this.#callWorkspace ??= this.workspace(crypto.randomUUID());
    return this.#callWorkspace;
  }

  get #hasFiles(): boolean {
    return Boolean(this.#callWorkspace?.touched);
  }

  /** Takes up a changed secrets file, and the secrets that came with a turn or an answer. */
  async updateSecrets(encrypted: string | undefined): Promise<void> {
    await this.#deps.secrets.reload(this.#deps.log);
    if (!encrypted) return;
    const entries = decryptSecrets(encrypted, this.#deps.settings, this.owner);
    const names = entries.map(({ name }) => name).join();
    this.#encryptedSecrets.delete(names);
    if (this.#encryptedSecrets.size >= MAX_SECRET_SETS)
      throw new ErrandError("too-large", `This context holds ${MAX_SECRET_SETS} sets of secrets. Use a new one.`);
    this.#encryptedSecrets.set(names, encrypted);
    this.secrets.add(entries);
  }

  /** The browser, for the live view. */
  screen(): BrowserSession {
    if (!this.browser) throw new ErrandError("unsupported", "This server has no browser.");
    return this.browser;
  }

  workspace(id: string): Workspace {
    return maskedWorkspace(this.#deps.store.files.workspace(this.owner, id), this.secrets);
  }

  /** Takes the context options that a turn names. Those that it leaves out stay as they are. */
  async takeOptions(turn: ContextOptions): Promise<void> {
    await this.#loadOptions();
    const current = { profile: this.#deps.settings.taskProfile, ...this.#options };
    for (const name of CONTEXT_OPTIONS) {
      if (turn[name] === undefined) continue;
      if (!this.browser?.used) Object.assign(this.#options, { [name]: turn[name] });
      else if (!Bun.deepEquals(turn[name], current[name])) {
        const asked = typeof turn[name] === "string" ? `the ${name} ${turn[name]}` : `these ${name} options`;
        const advice = "Close the context, or use another.";
        throw new ErrandError("invalid", `This context's browser was not started with ${asked}. ${advice}`);
      }
    }
    if (this.browser && Object.keys(this.#options).length > 0)
      await this.#deps.contextOptions.save(this, this.#options);
  }

  /** For a turn that is about to run. */
  async configure(turn: ResolvedOptions): Promise<void> {
    await this.takeOptions(turn);
    await this.updateSecrets(turn.encryptedSecrets);
    this.#defaultProfile = turn.defaultProfile;
    if (this.#options.profile || !turn.defaultProfile || turn.defaultProfile === this.#deps.settings.taskProfile)
      return;
    throw new ErrandError("forbidden", "The server's default profile changed after this task was sent. Send it again.");
  }

  /** Starts a turn's use of the browser. True if its pages were closed since the last. */
  beginBrowser(
    { policy, writes, unnamedContext }: ResolvedOptions,
    turn: Pick<BrowserTurn, "workspace" | "signal" | "progress" | "onWrite" | "onWarning" | "approve">,
    browser = this.browser,
  ): boolean {
    const own = { options: this.#options.browser, secrets: this.secrets, unnamed: unnamedContext };
    return browser?.begin({ ...turn, ...own, policy, writes, sites: this.#sites }).reloaded ?? false;
  }

  /** For rows that run side by side. Whoever asks for it closes it. */
  furtherBrowser(): BrowserSession | undefined {
    return this.#deps.browser?.session(() => this.#initialState());
  }

  /** Gives a sentence for each thing that the profile could not hold. */
  async saveProfile(name: string, origin?: Origin): Promise<string[]> {
    if (!this.browser) throw new ErrandError("unsupported", "This server has no browser, so it has no logins to save.");
    const state = this.browser.used ? await this.browser.export() : await this.#initialState();
    return await this.#deps.profiles.save(this.owner, name, state?.storage ?? { cookies: [], origins: [] }, origin);
  }

  /** For a context that is about to end here and go on elsewhere. Its files are no longer its own to remove. */
  async handOver(): Promise<ContextState> {
    const session = this.browser?.used ? await this.browser.export() : undefined;
    const { history, endsWhenIdle } = this;
    const memory = [...this.memory];
    if (this.secrets.typed) memory.push([SECRET_TYPED, true]);
    const encryptedSecrets = [...this.#encryptedSecrets.values()];
    const state: ContextState = {
      history,
      endsWhenIdle,
      memory,
      options: this.#options,
      encryptedSecrets,
      session,
      sites: this.#sites,
    };
    if (!this.#hasFiles) return state;
    const workspace = this.callWorkspace;
    const names = fileNamesIn(await workspace.collect());
    await this.#deps.store.files.keep(workspace, names);
    await this.#deps.store.files.release(workspace);
    this.#callWorkspace = undefined;
    return { ...state, callFiles: { workspaceId: workspace.id, names } };
  }

  async takeOver(state: ContextState): Promise<void> {
    const { history, endsWhenIdle, memory, profile, options, encryptedSecrets = [], session, callFiles } = state;
    this.history = history;
    this.endsWhenIdle = endsWhenIdle;
    // An earlier version did not say, so its pages may hold a login.
    this.#sites = state.sites ?? { own: [], hasPrivateData: Boolean(session) };
    this.#options = options ?? (profile ? { profile } : {});
    for (const [key, value] of memory) this.memory.set(key, value);
    this.secrets.typed = this.memory.delete(SECRET_TYPED);
    if (session) this.browser?.adopt(session);
    // Where this node lacks their key, a task that names one is told that there is none.
    for (const encrypted of encryptedSecrets) await this.updateSecrets(encrypted).catch(ignoreKind("failed"));
    if (!callFiles) return;
    this.#callWorkspace = this.workspace(callFiles.workspaceId);
    await this.#deps.store.files.restore(this.#callWorkspace, callFiles.names);
  }

  /** The context's options stay stored, for the next turn with its id, unless its caller has ended it. */
  async dispose(endedByCaller: boolean): Promise<void> {
    const hasOptions = this.browser && (!this.#optionsLoaded || Object.keys(this.#options).length > 0);
    await Promise.all([endedByCaller && hasOptions && this.#deps.contextOptions.forget(this), this.browser?.close()]);
    if (this.#hasFiles) await this.#deps.store.files.remove(this.owner, this.callWorkspace.id);
  }

  async #loadOptions(): Promise<void> {
    if (this.#optionsLoaded || !this.browser) return;
    this.#options = { ...(await this.#deps.contextOptions.load(this)), ...this.#options };
    this.#optionsLoaded = true;
  }

  async #initialState(): Promise<SessionState | undefined> {
    const { profiles, settings } = this.#deps;
    await this.#loadOptions();
    const { profile } = this.#options;
    if (profile !== undefined) return { storage: await profiles.load(this.owner, profile), tabs: [] };
    // The default is always the operator's, whatever a caller has saved under its name.
    const fallback = this.#defaultProfile === undefined ? settings.taskProfile : this.#defaultProfile;
    return fallback ? { storage: await profiles.loadOperator(fallback), tabs: [] } : undefined;
  }
}
