import type { StorageState } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import { DEFAULT_CALLER, isGranted } from "../core/grants.ts";
import { isFromAgent, type Origin } from "../core/options.ts";
import { checkProfileName } from "../core/profile-name.ts";
import type { ProfileInfo } from "../core/service.ts";
import type { Records } from "../core/store.ts";
import type { Caller } from "../core/task.ts";
import type { Settings } from "../settings.ts";
import { ProfileFiles } from "./profile-files.ts";

type ProfileSettings = Pick<Settings, "baseProfiles" | "taskProfile" | "offeredProfiles" | "profileCallers">;

const STATES = "profiles";
/** Kept apart, so that listing a caller's profiles does not load them. Version 0.1 stored only the name here. */
const NAMES = "profile-names";
export const PROFILE_COLLECTIONS = [STATES, NAMES];
const MAX_PER_CALLER = 100;
const MAX_BYTES = 8 * 2 ** 20;

interface Entry extends ProfileInfo {
  /**
   * A separate A2A or MCP port may use it. That is not so for one that an earlier version saved, when no such port
   * could, nor for one that the default caller saved on the main port: the operator shares that name with everyone.
   */
  everyPort?: boolean;
}

/** Saved logins. The operator's are files; a caller's are records, which a fleet shares and no other caller sees. */
export class Profiles {
  readonly #files: ProfileFiles;

  constructor(
    private readonly settings: ProfileSettings,
    private readonly records: Records,
  ) {
    this.#files = new ProfileFiles(settings.baseProfiles);
  }

  /** The caller's own, else the operator's default or an offered one. Whether any other exists is not told. */
  async load(caller: Caller, name: string): Promise<StorageState> {
    const own = await this.records.get<StorageState>(STATES, keyOf(caller, checkProfileName(name, "profile")));
    if (own) return own;
    if (this.#isOffered(caller, name)) return await this.loadOperator(name);
    const why = `The profile ${name} is neither one that you saved nor one that ERRAND_OFFERED_PROFILES offers you.`;
    throw new ErrandError("forbidden", why, { field: "profile" });
  }

  async checkMayUse(caller: Caller, name: string, origin?: Origin): Promise<void> {
    if (!isFromAgent(origin)) return void (await this.load(caller, name));
    const own = await this.records.get<Entry>(NAMES, keyOf(caller, checkProfileName(name, "profile")));
    if (own && (own.everyPort || !origin?.separatePort)) return;
    const why = `You have saved no profile named ${name}${origin?.separatePort ? " that this port may use" : ""}.`;
    throw new ErrandError("forbidden", `${why} A2A and MCP cannot name the operator's.`, { field: "profile" });
  }

  /** A request must not replace a login that it could not use. */
  async checkMaySave(caller: Caller, name: string, origin?: Origin): Promise<void> {
    const field = "save_profile_as";
    const own = await this.records.get<Entry>(NAMES, keyOf(caller, checkProfileName(name, field)));
    const mayHideOffered = origin?.api === "tasks" || origin?.api === "cli";
    if (own ? own.everyPort || !origin?.separatePort : mayHideOffered || !this.#isOffered(caller, name)) return;
    throw new ErrandError("forbidden", `The name ${name} is taken by a login that you cannot replace.`, { field });
  }

  #isOffered(caller: Caller, name: string): boolean {
    const { taskProfile, offeredProfiles, profileCallers } = this.settings;
    return name === taskProfile || (offeredProfiles.includes(name) && isGranted(profileCallers, name, caller));
  }

  loadOperator(name: string): Promise<StorageState> {
    return this.#files.read(name);
  }

  /** Gives a sentence for each thing that the profile does not hold. */
  async save(caller: Caller, name: string, whole: StorageState, origin?: Origin): Promise<string[]> {
    const state = withoutLargestDatabases(whole);
    const key = keyOf(caller, checkProfileName(name, "save_profile_as"));
    if (isEmpty(state)) {
      const why = state.omitted?.join(" ") ?? "The browser has no cookies or storage, so it is signed in nowhere.";
      throw new ErrandError("failed", `No login was saved as ${name}. ${why}`);
    }
    if (Buffer.byteLength(JSON.stringify(state)) > MAX_BYTES) {
      throw new ErrandError(
        "too-large",
        `The login is over ${MAX_BYTES / 2 ** 20} MiB, the most that a profile holds.`,
      );
    }
    const saved = await this.records.list(NAMES, keyOf(caller, ""));
    if (saved.length >= MAX_PER_CALLER && !(await this.records.get(NAMES, key))) {
      throw new ErrandError(
        "too-large",
        `You have ${MAX_PER_CALLER} profiles, the most there may be; delete one, or save over one.`,
      );
    }
    const everyPort = isFromAgent(origin) || caller !== DEFAULT_CALLER;
    await this.records.put(NAMES, key, { name, sites: sitesOf(state), savedAt: Date.now(), everyPort } satisfies Entry);
    await this.records.put(STATES, key, state);
    return state.omitted ?? [];
  }

  async list(caller: Caller): Promise<ProfileInfo[]> {
    return await Array.fromAsync(
      await this.records.list<ProfileInfo | string>(NAMES, keyOf(caller, "")),
      async (info) => {
        if (typeof info !== "string") return info;
        const state = await this.records.get<StorageState>(STATES, keyOf(caller, info));
        return { name: info, sites: state ? sitesOf(state) : [] };
      },
    );
  }

  async delete(caller: Caller, name: string): Promise<void> {
    const key = keyOf(caller, checkProfileName(name));
    if (!(await this.records.get(NAMES, key)))
      throw new ErrandError("not-found", `You have saved no profile named ${name}.`);
    await this.records.delete(STATES, key);
    await this.records.delete(NAMES, key);
  }
}

/** A login is small, and a large database is a cache, so those give way until the profile fits. */
function withoutLargestDatabases(whole: StorageState): StorageState {
  const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));
  if (sizeOf(whole) <= MAX_BYTES) return whole;
  const state = structuredClone(whole);
  const databases = state.origins.flatMap((own) =>
    (own.indexedDB ?? []).map((database) => ({ own, database, size: sizeOf(database) })),
  );
  for (const { own, database } of databases.sort((a, b) => b.size - a.size)) {
    own.indexedDB = own.indexedDB?.filter((other) => other !== database);
    state.omitted = [
      ...(state.omitted ?? []),
      `The IndexedDB of ${own.origin} was kept without ${JSON.stringify(database.name)}, which is too large.`,
    ];
    if (sizeOf(state) <= MAX_BYTES) break;
  }
  return state;
}

function isEmpty({ cookies, origins }: StorageState): boolean {
  const stored = origins.flatMap(({ localStorage, indexedDB = [], sessionStorage = [] }) => [
    localStorage,
    indexedDB,
    sessionStorage,
  ]);
  return [cookies, ...stored].every(({ length }) => length === 0);
}

export function sitesOf({ cookies, origins }: StorageState): string[] {
  const hosts = [
    ...cookies.map(({ domain }) => domain.replace(/^\./, "")),
    ...origins.map(({ origin }) => new URL(origin).hostname),
  ];
  return [...new Set(hosts)].sort();
}

function keyOf(caller: Caller, name: string): string {
  return `${encodeURIComponent(caller)}/${name}`;
}
