import { messageOf } from "../../core/error.ts";
import type { Worker } from "../../tasks/worker.ts";
import type { Nats } from "../nats/index.ts";
import type { Term } from "../nats/lease.ts";
import { token } from "../nats/shelf.ts";
import type { NatsStore } from "../store/index.ts";
import { Claims } from "./claims.ts";
import { Router } from "./router.ts";
import type { Site } from "./site.ts";
import { Steward } from "./steward.ts";

/** This node as a member of the fleet, for one term. Nothing of it outlasts the term. */
export class Member {
  readonly router: Router;
  readonly #site: Site;
  readonly #jobs = new Set<string>();

  constructor(nats: Nats, term: Term, store: NatsStore, worker: Worker) {
    const background = async (work: Promise<unknown>): Promise<void> => {
      await work.catch((error) => {
        if (!term.signal.aborted) nats.log.warn({ reason: messageOf(error) }, "Work for the fleet failed");
      });
    };
    this.#site = { nats, term, store, worker, background, claims: new Claims(nats, term) };
    this.router = new Router(this.#site);
  }

  /** Resolves when the term is over and its work has stopped. */
  async serve(resume: () => Promise<void>): Promise<void> {
    const { nats, term, worker, background } = this.#site;
    const { line, holdings } = this.router;
    const steward = new Steward(this.#site, this.router, resume);
    const tick = (): void => {
      line.serve();
      if (!worker.stopping) background(this.exclusively("steward", (signal) => steward.serve(signal)));
    };
    worker.scheduler.onSpare = () => line.noteSpare();
    const timer = setInterval(tick, nats.lease.tickMs);
    tick();
    await new Promise<void>((resolve) => {
      // In the listener itself, so that whoever finds the lease expired finds the work stopped too.
      term.signal.addEventListener("abort", () => resolve(holdings.abandon()));
    });
    clearInterval(timer);
    line.close();
  }

  async exclusively(name: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { claims, term, background } = this.#site;
    if (this.#jobs.has(name)) return;
    this.#jobs.add(name);
    let seq: number | undefined;
    try {
      seq = await claims.take(await claims.look(`job.${token(name)}`, term.signal));
      if (seq) await work(term.signal);
    } catch (error) {
      if (!term.signal.aborted) throw error;
    } finally {
      if (seq) await background(claims.release(seq));
      this.#jobs.delete(name);
    }
  }
}
