import type { Nats } from "../nats/index.ts";
import type { Term } from "../nats/lease.ts";
import type { Entry } from "../nats/shelf.ts";

/** A context as its last node left it on stopping. */
export interface Parked {
  contextId: string;
  lastUsedAt: number;
  /** A sealed parcel. */
  state: string;
}

/** Who has a context or a job. It is good for as long as that node's lease, so it needs no renewal of its own. */
export interface Claim {
  node?: string;
  parked?: Parked;
}

export interface SeenClaim {
  key: string;
  /** 0 if there is none. */
  seq: number;
  /** The other node that has it. */
  rival?: string;
  parked?: Parked;
}

export class Claims {
  constructor(
    private readonly nats: Nats,
    private readonly term: Term,
  ) {}

  async read(key: string, signal?: AbortSignal): Promise<SeenClaim> {
    const entry = await this.nats.shelves.claims.last(key, signal);
    const { node, parked } = entry?.json<Claim>() ?? {};
    return { key, seq: entry?.seq ?? 0, rival: node === this.term.id ? undefined : node, parked };
  }

  /** Like `read`, but a node that is gone is no rival. */
  async look(key: string, signal?: AbortSignal): Promise<SeenClaim> {
    const seen = await this.read(key, signal);
    return seen.rival && !(await this.nats.lease.isAlive(seen.rival, signal)) ? { ...seen, rival: undefined } : seen;
  }

  /** Gives the claim's place, or undefined if it is another node's. */
  async take({ key, seq, rival }: SeenClaim): Promise<number | undefined> {
    return rival ? undefined : await this.#swap(key, seq, { node: this.term.id });
  }

  async park(key: string, seq: number, parked: Parked): Promise<void> {
    await this.#swap(key, seq, { parked });
  }

  release(seq: number): Promise<void> {
    return this.nats.shelves.claims.remove(seq, this.term.signal);
  }

  scan(filter: string, signal?: AbortSignal): AsyncIterable<Entry> {
    return this.nats.shelves.claims.scan(filter, 0, signal);
  }

  #swap(key: string, seq: number, claim: Claim): Promise<number | undefined> {
    return this.nats.shelves.claims.swap(key, JSON.stringify(claim), seq, this.term.signal);
  }
}
