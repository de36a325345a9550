import type { StorageState } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import { checkProfileName } from "../core/profile-name.ts";
import type { ProfileInfo } from "../core/service.ts";
import type { Records } from "../core/store.ts";
import type { Caller } from "../core/task.ts";
import type { Settings } from "../settings.ts";
import { ProfileFiles } from "./profile-files.ts";

type ProfileSettings = Pick<Settings, "baseProfiles" | "taskProfile" | "offeredProfiles">;

const STATES = "profiles";
/** Kept apart, so that listing a caller's profiles does not load them. Version 0.1 stored only the name here. */
const NAMES = "profile-names";
export const PROFILE_COLLECTIONS = [STATES, NAMES];
const MAX_PER_CALLER = 100;
const MAX_BYTES = 8 * 2 ** 20;

/** Saved logins. The operator's are files; a caller's are records, which a fleet shares and no other caller sees. */
export class Profiles {
  readonly #settings: ProfileSettings;
  readonly #records: Records;
  readonly #files: ProfileFiles;

  constructor(settings: ProfileSettings, records: Records) {
    this.#settings = settings;
    this.#records = records;
    this.#files = new ProfileFiles(settings.baseProfiles);
  }

  /** The caller's own, else the operator's default or an offered one. Whether any other exists is not told. */
  async load(caller: Caller, name: string): Promise<StorageState> {
    const own = await this.#records.get<StorageState>(STATES, keyOf(caller, checkProfileName(name, "profile")));
    if (own) return own;
    const { taskProfile, offeredProfiles } = this.#settings;
    if (name === taskProfile || offeredProfiles.includes(name)) return await this.loadOperator(name);
    const why = `The profile ${name} is neither one that you saved nor one in ERRAND_OFFERED_PROFILES.`;
    throw new ErrandError("forbidden", why, { field: "profile" });
  }

  loadOperator(name: string): Promise<StorageState> {
    return this.#files.read(name);
  }

  async save(caller: Caller, name: string, state: StorageState): Promise<void> {
    const key = keyOf(caller, checkProfileName(name, "save_profile_as"));
    if (Buffer.byteLength(JSON.stringify(state)) > MAX_BYTES) {
      throw new ErrandError(
        "too-large",
        `The login is over ${MAX_BYTES / 2 ** 20} MiB, the most that a profile holds.`,
      );
    }
    const saved = await this.#records.list(NAMES, keyOf(caller, ""));
    if (saved.length >= MAX_PER_CALLER && !(await this.#records.get(NAMES, key))) {
      throw new ErrandError(
        "too-large",
        `You have ${MAX_PER_CALLER} profiles, the most there may be; delete one, or save over one.`,
      );
    }
    await this.#records.put(NAMES, key, { name, sites: sitesOf(state), savedAt: Date.now() } satisfies ProfileInfo);
    await this.#records.put(STATES, key, state);
  }

  async list(caller: Caller): Promise<ProfileInfo[]> {
    return await Array.fromAsync(
      await this.#records.list<ProfileInfo | string>(NAMES, keyOf(caller, "")),
      async (info) => {
        if (typeof info !== "string") return info;
        const state = await this.#records.get<StorageState>(STATES, keyOf(caller, info));
        return { name: info, sites: state ? sitesOf(state) : [] };
      },
    );
  }

  async delete(caller: Caller, name: string): Promise<void> {
    const key = keyOf(caller, checkProfileName(name));
    if (!(await this.#records.get(NAMES, key)))
      throw new ErrandError("not-found", `You have saved no profile named ${name}.`);
    await this.#records.delete(STATES, key);
    await this.#records.delete(NAMES, key);
  }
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
