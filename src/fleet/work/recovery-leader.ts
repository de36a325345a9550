import { KeyedSemaphore } from "../../core/keyed-semaphore.ts";
import { sleep } from "../../core/time.ts";
import { claimKey } from "./claimed-context.ts";
import type { Claim } from "./claims.ts";
import type { MemberDeps, TaskRef } from "./deps.ts";
import { hasExpired } from "./hand-over.ts";
import type { Router } from "./router.ts";

const CONCURRENCY = 32;

/** The job of one node at a time: it notices that another is gone, and takes up what that one left. */
export class RecoveryLeader {
  /** When the next context that was handed over, and not asked for since, will have been idle too long. */
  #cleanUpAt = Number.POSITIVE_INFINITY;

  constructor(
    private readonly deps: MemberDeps,
    private readonly router: Router,
    private readonly resume: () => Promise<void>,
  ) {}

  /** It cannot know what the last leader had seen, so it starts with a recovery. A node that is stopping resigns. */
  async serve(signal: AbortSignal): Promise<void> {
    const { lease, log } = this.deps.nats;
    for (let known: Map<string, boolean> | undefined; !this.deps.worker.stopping; await sleep(lease.tickMs, signal)) {
      const nodes = new Map([...(await lease.nodes(signal))].map(([id, { left }]) => [id, !left]));
      const died = [...(known ?? [])].filter(([id, alive]) => alive && !nodes.has(id)).map(([id]) => id);
      const left = [...nodes].some(([id, alive]) => !alive && known?.get(id) !== false);
      if (died.length > 0) log.warn({ nodes: died }, "Nodes were lost, and their work is being recovered");
      if (!known || died.length > 0 || left) {
        await this.#recoverTurns(signal);
        await this.#cleanUpClaims(signal);
        await this.resume();
      } else if (Date.now() >= this.#cleanUpAt) await this.#cleanUpClaims(signal);
      known = nodes;
    }
  }

  /** Any turn may have been on its way through the lost node, so each is made sure of. */
  async #recoverTurns(signal: AbortSignal): Promise<void> {
    const { nats, claims } = this.deps;
    const turns = await Array.fromAsync(nats.kv.turns.scan(">", 0, signal), (entry) => entry.json<TaskRef>());
    // The newest are on their way through nodes that are well, and should be left to arrive.
    if (turns.length > 0) await sleep(nats.lease.tickMs / 2, signal);
    const isQueued = await this.router.queue.snapshot();
    const claimed = new Set<string>();
    for await (const entry of nats.kv.claims.scan("context.>", 0, signal))
      if (entry.json<Claim>().node) claimed.add(entry.key);
    const contexts = new Map<string, TaskRef>();
    for (const turn of turns) {
      const key = claimKey(turn);
      if (!contexts.has(key) && (claimed.has(key) || !isQueued(turn))) contexts.set(key, turn);
    }
    const limiter = new KeyedSemaphore(CONCURRENCY);
    const recover = async (turn: TaskRef): Promise<void> => {
      const seen = await claims.look(claimKey(turn), signal);
      // Even a full node takes it, since a task that was running must be failed or queued again now.
      if (seen.otherNode) this.deps.background(this.router.dispatch(turn));
      else await this.router.dispatchHere(turn, { seen });
    };
    await Promise.all([...contexts.values()].map((turn) => limiter.run("", () => this.deps.background(recover(turn)))));
  }

  async #cleanUpClaims(signal: AbortSignal): Promise<void> {
    const { nats, claims } = this.deps;
    const idleMs = nats.settings.a2aContextIdleSecs * 1000;
    const alive = new Map<string, boolean>();
    let next = Number.POSITIVE_INFINITY;
    for await (const entry of nats.kv.claims.scan(">", 0, signal)) {
      const { node, parked } = entry.json<Claim>();
      if (node && !alive.has(node)) alive.set(node, await nats.lease.isAlive(node, signal));
      const expired = parked ? hasExpired(this.deps, parked) : !alive.get(node ?? "");
      if (expired) await claims.release(entry.seq);
      if (parked && expired) await nats.payloads.discard(parked.state);
      else if (parked) next = Math.min(next, parked.lastUsedAt + idleMs);
    }
    this.#cleanUpAt = Math.max(next, Date.now() + idleMs / 10);
  }
}
