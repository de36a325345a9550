import type { TaskWorker } from "../../core/queue.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey } from "../nats/kv.ts";
import type { Term } from "../nats/lease.ts";
import type { NatsStore } from "../store/index.ts";
import { Claims } from "./claims.ts";
import type { MemberDeps } from "./deps.ts";
import { RecoveryLeader } from "./recovery-leader.ts";
import { Router } from "./router.ts";

/** This node as a member of the fleet, for one term. Nothing of it outlasts the term. */
export class Member {
  readonly router: Router;
  readonly #deps: MemberDeps;
  readonly #jobs = new Set<string>();

  constructor(nats: Nats, term: Term, store: NatsStore, worker: TaskWorker) {
    const background = async (work: Promise<unknown>): Promise<void> => {
      await work.catch((error) => {
        if (!term.signal.aborted) nats.log.warn({ err: error }, "A background fleet operation failed");
      });
    };
    this.#deps = { nats, term, store, worker, background, claims: new Claims(nats, term) };
    this.router = new Router(this.#deps);
  }

  /** Resolves when the term is over and its work has stopped. */
  async serve(resume: () => Promise<void>): Promise<void> {
    const { nats, term, worker, background } = this.#deps;
    const { queue, claimedContexts } = this.router;
    const leader = new RecoveryLeader(this.#deps, this.router, resume);
    const tick = (): void => {
      queue.serve();
      if (!worker.stopping) background(this.exclusively("steward", (signal) => leader.serve(signal)));
    };
    worker.on("slot-freed", term.signal, () => queue.onFreeSlot());
    using _ticks = setInterval(tick, nats.lease.tickMs);
    tick();
    await new Promise<void>((resolve) => {
      // In the listener itself, so that whoever finds the lease expired finds the work stopped too.
      term.signal.addEventListener("abort", () => resolve(claimedContexts.abandon()));
    });
    queue.close();
  }

  async exclusively(name: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { claims, term, background } = this.#deps;
    if (this.#jobs.has(name)) return;
    this.#jobs.add(name);
    let seq: number | undefined;
    try {
      seq = await claims.take(await claims.look(`job.${hashKey(name)}`, term.signal));
      if (seq) await work(term.signal);
    } catch (error) {
      if (!term.signal.aborted) throw error;
    } finally {
      if (seq) await background(claims.release(seq));
      this.#jobs.delete(name);
    }
  }
}
