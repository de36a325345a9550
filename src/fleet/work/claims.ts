import type { Nats } from "../nats/index.ts";
import type { Term } from "../nats/lease.ts";

/** A context as its last node left it on stopping. */
export interface HandedOver {
  contextId: string;
  lastUsedAt: number;
  /** An encrypted payload. */
  state: string;
}

/** Who has a context or a job. It is good for as long as that node's lease, so it needs no renewal of its own. */
export interface Claim {
  node?: string;
  parked?: HandedOver;
}

export interface SeenClaim {
  key: string;
  /** 0 if there is none. */
  seq: number;
  /** The other node that has it. */
  otherNode?: string;
  parked?: HandedOver;
}

export class Claims {
  constructor(
    private readonly nats: Nats,
    private readonly term: Term,
  ) {}

  async read(key: string, signal?: AbortSignal): Promise<SeenClaim> {
    const entry = await this.nats.kv.claims.last(key, signal);
    const { node, parked } = entry?.json<Claim>() ?? {};
    return { key, seq: entry?.seq ?? 0, otherNode: node === this.term.id ? undefined : node, parked };
  }

  /** Like `read`, but a node that is gone does not count. */
  async look(key: string, signal?: AbortSignal): Promise<SeenClaim> {
    const seen = await this.read(key, signal);
    return seen.otherNode && !(await this.nats.lease.isAlive(seen.otherNode, signal))
      ? { ...seen, otherNode: undefined }
      : seen;
  }

  /** Gives the claim's place, or undefined if it is another node's. */
  async take({ key, seq, otherNode }: SeenClaim): Promise<number | undefined> {
    return otherNode ? undefined : await this.#compareAndSet(key, seq, { node: this.term.id });
  }

  async park(key: string, seq: number, parked: HandedOver): Promise<void> {
    await this.#compareAndSet(key, seq, { parked });
  }

  release(seq: number): Promise<void> {
    return this.nats.kv.claims.remove(seq, this.term.signal);
  }

  #compareAndSet(key: string, seq: number, claim: Claim): Promise<number | undefined> {
    return this.nats.kv.claims.compareAndSet(key, JSON.stringify(claim), seq, this.term.signal);
  }
}
