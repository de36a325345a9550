import type { BrowserSession, SessionState } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import type { Turn } from "../core/message.ts";
import type { Caller, ContextRef } from "../core/task.ts";
import type { Workspace } from "../core/workspace.ts";
import type { WorkerParts } from "./parts.ts";
import type { Ticket } from "./ticket.ts";

/** What the turns of one context share. */
export class Context implements ContextRef {
  readonly owner: Caller;
  readonly contextId: string;
  readonly browser?: BrowserSession;
  readonly memory = new Map<string, unknown>();
  /** Its turns in order; the first is the one that may run. */
  readonly tickets: Ticket[] = [];
  history: readonly Turn[] = [];
  lastUsedAt = Date.now();
  /** A task asked for the context to end; turns already queued behind it still run first. */
  endsWhenIdle = false;
  readonly #parts: WorkerParts;
  #profile?: string;
  #callWorkspace?: Workspace;

  constructor({ owner, contextId }: ContextRef, parts: WorkerParts) {
    this.owner = owner;
    this.contextId = contextId;
    this.#parts = parts;
    this.#profile = parts.settings.taskProfile;
    this.browser = parts.browser?.session(() => this.#initialState());
  }

  /** Whether an earlier turn has left anything in it. */
  get used(): boolean {
    return this.history.length > 0 || this.memory.size > 0 || this.#hasFiles || Boolean(this.browser?.used);
  }

  /** Direct tool calls have no task, so they share a workspace that lasts as long as the context. */
  get callWorkspace(): Workspace {
    this.#callWorkspace ??= this.#parts.store.files.workspace(this.owner, crypto.randomUUID());
    return this.#callWorkspace;
  }

  get #hasFiles(): boolean {
    return Boolean(this.#callWorkspace?.touched);
  }

  useProfile(profile: string | undefined): void {
    if (profile === undefined || profile === this.#profile) return;
    if (this.browser?.used) {
      const advice = "Close the context, or use another.";
      throw new ErrandError("invalid", `This context's browser was not started with the profile ${profile}. ${advice}`);
    }
    this.#profile = profile;
  }

  async saveProfile(name: string): Promise<void> {
    if (!this.browser) throw new ErrandError("unsupported", "This server has no browser, so it has no logins to save.");
    const state = this.browser.used ? await this.browser.export() : await this.#initialState();
    await this.#parts.profiles.save(this.owner, name, state?.storage ?? { cookies: [], origins: [] });
  }

  async dispose(): Promise<void> {
    await this.browser?.close();
    if (this.#hasFiles) await this.#parts.store.files.remove(this.owner, this.callWorkspace.id);
  }

  async #initialState(): Promise<SessionState | undefined> {
    if (this.#profile === undefined) return undefined;
    return { storage: await this.#parts.profiles.load(this.owner, this.#profile), tabs: [] };
  }
}
