import { ErrandError, messageOf } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import { sleep } from "../../core/time.ts";
import type { Settings } from "../../settings.ts";
import { type ManagedConnection, UNREACHABLE, unavailable } from "./connection.ts";
import { FORMAT, type KvStores, prepareLayout, upgradeFormat } from "./layout.ts";
import { settingsError } from "./options.ts";

/** Parts of the lease: when to renew it, when to stop taking work, and when to stop working. */
const RENEW = 0.1;
const STOP_ACCEPTING = 0.5;
const STOP_WORKING = 0.85;
const REJOIN_MS = 500;

/** One unbroken membership of the fleet. All that a node holds, it holds in the name of a term. */
export interface Term {
  id: string;
  /** Aborts before the other nodes can see the term as over. */
  signal: AbortSignal;
}

export interface NodeReport {
  /** Turns that wait on that node. */
  backlog: number;
  left?: boolean;
  format?: number;
}

interface Held {
  term: Term;
  over: AbortController;
  revision: number;
  /** Milliseconds since the last renewal that NATS confirmed was sent. */
  age(): number;
  deadline?: Timer;
}

/** The monotonic clock stands still while a machine sleeps, and the wall clock can be set back, so both count. */
function stopwatch(): () => number {
  const [wall, monotonic] = [Date.now(), performance.now()];
  return () => Math.max(Date.now() - wall, performance.now() - monotonic);
}

/** This node's key in a bucket whose keys expire. A node is alive for exactly as long as its key is there. */
export class NodeLease {
  ms: number;
  backlog = (): number => 0;
  #held?: Held;
  #failure?: string;
  readonly #leaving = new AbortController();

  constructor(
    private readonly conn: ManagedConnection,
    private readonly kv: KvStores,
    private readonly settings: Settings,
    private readonly log: Logger,
  ) {
    this.ms = settings.fleetLeaseSecs * 1000;
  }

  get tickMs(): number {
    return this.ms * RENEW;
  }

  /** Goes by the clock, so it is right even when the process has just woken and no timer has fired. */
  current(): Term | undefined {
    if (this.#held && this.#held.age() >= this.ms * STOP_WORKING) this.#lose();
    return this.#held?.term;
  }

  require(): Term {
    const term = this.current();
    if (term) return term;
    throw unavailable(UNREACHABLE);
  }

  problem(): string | undefined {
    const connected = this.conn.online && this.#held && this.#held.age() < this.ms * STOP_ACCEPTING;
    return connected ? undefined : UNREACHABLE;
  }

  /** One try at a new term. It throws only for a fault in the settings. */
  async acquire(): Promise<void> {
    try {
      const ms = await prepareLayout(await this.conn.connect(), this.kv, this.settings);
      if (ms !== this.ms) this.log.warn(`This fleet was made with a lease of ${ms / 1000} s, which stays in force`);
      this.ms = ms;
      // An older node would run a task without the options that it does not know, such as `writes`.
      if ((await this.nodes()).values().some(({ left, format = 1 }) => !left && format < FORMAT))
        throw new Error("A node of an older version is running. Stop all of those first.");
      await upgradeFormat(this.kv);
      const over = new AbortController();
      const term = { id: crypto.randomUUID(), signal: over.signal };
      const age = stopwatch();
      const revision = await this.kv.nodes.put(term.id, JSON.stringify({ backlog: 0, format: FORMAT }));
      if (this.#leaving.signal.aborted) return;
      this.#held = { term, over, revision, age };
      this.#failure = undefined;
      this.log.info({ node: term.id }, `Joined the fleet ${this.conn.name}`);
      this.#renew(this.#held).catch((err) => over.signal.aborted || this.log.error({ err }, "Lease renewal failed"));
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== this.#failure) this.log.warn({ reason }, "The fleet cannot be joined yet");
      this.#failure = reason;
      const failure = settingsError(error);
      if (failure) throw failure;
    }
  }

  /** Serves one term after another, until the node leaves. `serve` ends when its term's work has stopped. */
  async keep(serve: (term: Term) => Promise<void>): Promise<void> {
    const { signal } = this.#leaving;
    while (!signal.aborted) {
      const term = this.current();
      if (term) await serve(term);
      else await this.acquire().catch(() => {});
      if (!term && !this.#held) await sleep(REJOIN_MS, signal).catch(() => {});
    }
  }

  async isAlive(node: string, signal?: AbortSignal): Promise<boolean> {
    const report = (await this.kv.nodes.last(node, signal))?.json<NodeReport>();
    return report !== undefined && !report.left;
  }

  /** Those that have just left are among them. */
  async nodes(signal?: AbortSignal): Promise<Map<string, NodeReport>> {
    const entries = await Array.fromAsync(this.kv.nodes.scan("*", 0, signal));
    return new Map(entries.map((entry) => [entry.key, entry.json<NodeReport>()]));
  }

  /** Ends the term, and says so, which spares the others the wait. */
  async leave(): Promise<void> {
    this.#leaving.abort();
    const id = this.current()?.id;
    this.#end();
    if (!id || !this.conn.online) return;
    await this.kv.nodes.put(id, JSON.stringify({ backlog: 0, left: true })).catch(() => {});
  }

  async #renew(held: Held): Promise<void> {
    const { id, signal } = held.term;
    for (;;) {
      clearTimeout(held.deadline);
      held.deadline = setTimeout(() => this.#lose(), this.ms * STOP_WORKING - held.age());
      await sleep(this.tickMs - held.age(), signal);
      if (!this.current()) return;
      // Counted from before the write, so the lease runs out here sooner than it does in NATS.
      const age = stopwatch();
      const report = JSON.stringify({ backlog: this.backlog(), format: FORMAT, after: held.revision });
      const revision = await this.kv.nodes.compareAndSet(id, report, held.revision, signal);
      if (this.current() !== held.term) return;
      if (!revision) return this.#lose();
      Object.assign(held, { revision, age });
    }
  }

  #lose(): void {
    this.log.error({ node: this.#held?.term.id }, "This node's lease expired, so it drops its work and rejoins");
    this.#end();
  }

  #end(): void {
    const held = this.#held;
    this.#held = undefined;
    clearTimeout(held?.deadline);
    held?.over.abort(
      new ErrandError("unavailable", "This node has lost its connection to the fleet.", { retryAfterSecs: 5 }),
    );
  }
}
