import type { ContextControl, Queue, TaskWorker } from "../../core/queue.ts";
import type { ContextInfo } from "../../core/service.ts";
import type { Caller, Task } from "../../core/task.ts";
import { within } from "../../core/time.ts";
import { RETRY_TIMEOUT_MS, UNREACHABLE, unavailable } from "../nats/connection.ts";
import type { Nats } from "../nats/index.ts";
import { JETSTREAM_FULL } from "../nats/reserve.ts";
import type { NatsStore } from "../store/index.ts";
import { fleetContextControl } from "./context-control.ts";
import { Member } from "./member.ts";
import type { Router } from "./router.ts";

export class FleetQueue implements Queue {
  readonly control: ContextControl = fleetContextControl((forNewWork) => this.#router(forNewWork));
  #member?: Member;
  #serving?: Promise<void>;
  #stopped?: Promise<void>;

  constructor(
    private readonly nats: Nats,
    private readonly store: NatsStore,
    private readonly worker: TaskWorker,
  ) {
    nats.lease.backlog = () => worker.backlog;
  }

  async start(resume = async (): Promise<void> => {}): Promise<void> {
    void this.nats.lease.keep((term) => {
      this.#member = new Member(this.nats, term, this.store, this.worker);
      this.#serving = this.#member.serve(resume);
      return this.#serving;
    });
  }

  async add(task: Task, contextIsNew = false): Promise<void> {
    if (this.nats.reserve.isFull) throw JETSTREAM_FULL;
    await this.#router(true).add(task, contextIsNew);
  }

  async contexts(owner: Caller): Promise<ContextInfo[]> {
    return await this.#router().contexts(owner);
  }

  /** Of the whole fleet. Other nodes' own backlogs are as of their last renewal. With no NATS, it is not a number. */
  async depth(): Promise<number> {
    const { lease, kv } = this.nats;
    if (lease.problem()) return Number.NaN;
    const [nodes, { messages }] = await Promise.all([lease.nodes(), kv.queue.state()]);
    nodes.delete(lease.current()?.id ?? "");
    return nodes.values().reduce((sum, { backlog }) => sum + backlog, messages + lease.backlog());
  }

  async exclusively(name: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    await this.#member?.exclusively(name, work);
  }

  stop(graceMs: number): Promise<void> {
    this.#stopped ??= this.#stop(graceMs);
    return this.#stopped;
  }

  async #stop(graceMs: number): Promise<void> {
    const { lease, conn } = this.nats;
    const router = this.#member?.router;
    const stopped = this.worker.stop(graceMs);
    router?.queue.close();
    const handedOver = router?.claimedContexts.handOver();
    // Without NATS, a task can neither keep its files nor record its end.
    await within(graceMs + RETRY_TIMEOUT_MS, stopped);
    if (handedOver && conn.online) await within(RETRY_TIMEOUT_MS, handedOver);
    await lease.leave();
    await this.#serving;
    await this.worker.close();
  }

  #router(forNewWork = false): Router {
    const { lease } = this.nats;
    if (forNewWork && this.worker.stopping) throw unavailable("The server is shutting down");
    const problem = forNewWork && lease.problem();
    if (problem || !lease.current() || !this.#member) throw unavailable(UNREACHABLE);
    return this.#member.router;
  }
}
