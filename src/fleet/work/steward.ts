import { sleep } from "../../core/time.ts";
import { Lanes } from "../../tasks/push/lanes.ts";
import type { Claim } from "./claims.ts";
import { hasExpired } from "./hand-over.ts";
import { claimKey } from "./holding.ts";
import type { Router } from "./router.ts";
import type { Site, Turn } from "./site.ts";

const AT_ONCE = 32;

/** The job of one node at a time: it notices that another is gone, and takes up what that one left. */
export class Steward {
  readonly #site: Site;
  readonly #router: Router;
  readonly #resume: () => Promise<void>;
  /** When the next context that was handed over, and not asked for since, will have been idle too long. */
  #tidyAt = Number.POSITIVE_INFINITY;

  constructor(site: Site, router: Router, resume: () => Promise<void>) {
    this.#site = site;
    this.#router = router;
    this.#resume = resume;
  }

  /** It cannot know what the last steward had seen, so it starts with a recovery. A node that is stopping resigns. */
  async serve(signal: AbortSignal): Promise<void> {
    const { lease, log } = this.#site.nats;
    for (let known: Map<string, boolean> | undefined; !this.#site.worker.stopping; await sleep(lease.tickMs, signal)) {
      const nodes = new Map([...(await lease.nodes(signal))].map(([id, { left }]) => [id, !left]));
      const died = [...(known ?? [])].filter(([id, alive]) => alive && !nodes.has(id)).map(([id]) => id);
      const left = [...nodes].some(([id, alive]) => !alive && known?.get(id) !== false);
      if (died.length > 0) log.warn({ nodes: died }, "Nodes were lost, and their work is being taken up");
      if (!known || died.length > 0 || left) {
        await this.#recoverTurns(signal);
        await this.#tidyClaims(signal);
        await this.#resume();
      } else if (Date.now() >= this.#tidyAt) await this.#tidyClaims(signal);
      known = nodes;
    }
  }

  /** Any turn may have been on its way through the lost node, so each is made sure of. */
  async #recoverTurns(signal: AbortSignal): Promise<void> {
    const { nats, claims } = this.#site;
    const turns = await Array.fromAsync(nats.shelves.turns.scan(">", 0, signal), (entry) => entry.json<Turn>());
    // The newest are on their way through nodes that are well, and should be left to arrive.
    if (turns.length > 0) await sleep(nats.lease.tickMs / 2, signal);
    const isInLine = await this.#router.line.snapshot();
    const claimed = new Set<string>();
    for await (const entry of claims.scan("context.>", signal)) if (entry.json<Claim>().node) claimed.add(entry.key);
    const contexts = new Map<string, Turn>();
    for (const turn of turns) {
      const key = claimKey(turn);
      if (!contexts.has(key) && (claimed.has(key) || !isInLine(turn))) contexts.set(key, turn);
    }
    const lanes = new Lanes(AT_ONCE);
    const recover = async (turn: Turn): Promise<void> => {
      const seen = await claims.look(claimKey(turn), signal);
      // Even a full node takes it, since a task that was running must be failed or queued again now.
      if (seen.rival) this.#site.background(this.#router.wake(turn));
      else await this.#router.wakeHere(turn, { seen });
    };
    await Promise.all([...contexts.values()].map((turn) => lanes.run("", () => this.#site.background(recover(turn)))));
  }

  async #tidyClaims(signal: AbortSignal): Promise<void> {
    const { nats, claims } = this.#site;
    const idleMs = nats.settings.a2aContextIdleSecs * 1000;
    const alive = new Map<string, boolean>();
    let next = Number.POSITIVE_INFINITY;
    for await (const entry of claims.scan(">", signal)) {
      const { node, parked } = entry.json<Claim>();
      if (node && !alive.has(node)) alive.set(node, await nats.lease.isAlive(node, signal));
      const spent = parked ? hasExpired(this.#site, parked) : !alive.get(node ?? "");
      if (spent) await claims.release(entry.seq);
      if (parked && spent) await nats.parcels.discard(parked.state);
      else if (parked) next = Math.min(next, parked.lastUsedAt + idleMs);
    }
    this.#tidyAt = Math.max(next, Date.now() + idleMs / 10);
  }
}
