import { ErrandError, invalid } from "../core/error.ts";
import { checkFlowName, type Flow, type FlowStore, parametersOf, type StoredFlow } from "../core/flow.ts";
import { KeyedSemaphore } from "../core/keyed-semaphore.ts";
import type { Records } from "../core/store.ts";
import type { Caller } from "../core/task.ts";
import { passwordsIn } from "../core/url-passwords.ts";

const CURRENT = "flows";
const EARLIER = "flow-versions";
const KEPT_VERSIONS = 10;
const MAX_PER_CALLER = 100;
const MAX_BYTES = 256 * 1024;

const keyOf = (caller: Caller, name: string): string => `${encodeURIComponent(caller)}/${name}`;

/** Flows as records, which a fleet shares and no other caller sees. */
export class Flows implements FlowStore {
  readonly #changes = new KeyedSemaphore(1);

  constructor(private readonly records: Records) {}

  list(caller: Caller): Promise<StoredFlow[]> {
    return this.records.list(CURRENT, keyOf(caller, ""));
  }

  async get(caller: Caller, name: string, version?: number): Promise<StoredFlow | undefined> {
    const current = await this.records.get<StoredFlow>(CURRENT, keyOf(caller, name));
    if (version === undefined || version === current?.version) return current;
    return await this.records.get(EARLIER, `${keyOf(caller, name)}/${version}`);
  }

  save(caller: Caller, name: string, flow: Flow): Promise<StoredFlow> {
    return this.#changes.run(caller, async () => {
      const old = await this.get(caller, checkFlowName(name));
      if (old || (await this.list(caller)).length < MAX_PER_CALLER) return await this.#put(caller, name, flow, old);
      throw new ErrandError("too-large", `You have ${MAX_PER_CALLER} flows, the most there may be; delete one.`);
    });
  }

  replace(caller: Caller, old: StoredFlow, flow: Flow, minor = false): Promise<StoredFlow | undefined> {
    return this.#changes.run(caller, async () => {
      const current = await this.get(caller, old.name);
      const isSame = current?.version === old.version && current.saved_at === old.saved_at;
      return isSame ? await this.#put(caller, old.name, flow, current, minor) : undefined;
    });
  }

  delete(caller: Caller, name: string): Promise<boolean> {
    return this.#changes.run(caller, async () => {
      const key = keyOf(caller, name);
      if (!(await this.get(caller, name))) return false;
      for (const { version } of await this.records.list<StoredFlow>(EARLIER, `${key}/`))
        await this.records.delete(EARLIER, `${key}/${version}`);
      await this.records.delete(CURRENT, key);
      return true;
    });
  }

  async #put(caller: Caller, name: string, flow: Flow, old?: StoredFlow, minor = false): Promise<StoredFlow> {
    const { task, description, steps } = flow;
    const key = keyOf(caller, name);
    const { version = 0, saved_at = "" } = old ?? {};
    const stamp = minor ? { version, saved_at } : { version: version + 1, saved_at: new Date().toISOString() };
    const stored = { name, ...stamp, parameters: parametersOf(flow), task, description, steps };
    if (Buffer.byteLength(JSON.stringify(stored)) > MAX_BYTES)
      throw new ErrandError("too-large", `A flow holds at most ${MAX_BYTES / 1024} KiB.`);
    if (passwordsIn(stored).size > 0)
      throw invalid("A flow cannot keep an address with a password in it. Use a secret with http_user.");
    if (old && !minor) {
      await this.records.put(EARLIER, `${key}/${version}`, old);
      await this.records.delete(EARLIER, `${key}/${version - KEPT_VERSIONS}`);
    }
    await this.records.put(CURRENT, key, stored);
    return stored;
  }
}
