import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import type { ContextInfo } from "../../core/service.ts";
import type { Caller, ContextRef, Task } from "../../core/task.ts";
import { backoffMs, sleep, within } from "../../core/time.ts";
import { taskKey } from "../nats/layout.ts";
import { PATIENCE_MS, REQUEST_MS, unavailable } from "../nats/link.ts";
import { token } from "../nats/shelf.ts";
import { type CallContext, Calls, NOT_HERE, WENT_SILENT } from "./calls.ts";
import type { Claim, SeenClaim } from "./claims.ts";
import { hasExpired } from "./hand-over.ts";
import { claimKey, type StoredTask, type Visit } from "./holding.ts";
import { Holdings } from "./holdings.ts";
import { Line } from "./line.ts";
import { type ContextRequest, type NodeRequest, serveRequest } from "./requests.ts";
import type { Site, Turn } from "./site.ts";

/** How long a caller waits for its task to reach a node, once it is stored and will run in any case. */
const COURTESY_MS = 500;
const REPEATABLE: ContextRequest["op"][] = ["wake", "cancel", "closeContext", "saveProfile"];

/** Gets each task and request to the node that holds its context, or to one that can. */
export class Router {
  readonly line: Line;
  readonly holdings: Holdings;
  readonly #site: Site;
  readonly #calls: Calls<NodeRequest>;

  constructor(site: Site) {
    this.#site = site;
    this.line = new Line(site, (turn) => within(COURTESY_MS, site.background(this.wakeHere(turn))));
    this.holdings = new Holdings(site, this.line);
    this.#calls = new Calls(site.nats, site.term, (request, call) => serveRequest(site, this.holdings, request, call));
  }

  async add(task: Task, contextIsMinted: boolean): Promise<void> {
    const { claims, worker, background } = this.#site;
    const turn = { id: task.id, owner: task.owner, contextId: task.contextId };
    const key = claimKey(turn);
    const isHere = this.holdings.has(turn);
    const seen: SeenClaim = isHere || contextIsMinted ? { key, seq: 0 } : await claims.read(key);
    const accept = async (deliver: () => Promise<unknown>): Promise<void> => {
      await this.#store(task, turn);
      await within(COURTESY_MS, background(deliver()));
    };
    if (isHere || seen.rival) {
      await (seen.rival ? this.#requireRoomAt(seen.rival, turn.owner) : worker.scheduler.requireRoom(turn.owner));
      await accept(() => this.wake(turn, seen.rival));
    } else if (!this.line.hasRoom) {
      await this.line.requireRoom(turn.owner);
      await accept(() => this.line.add(turn));
    } else if (contextIsMinted) {
      await this.line.withSlot(async () => {
        const stored = this.#store(structuredClone(task), turn);
        const started = background(this.wakeHere(turn, { seen, first: stored.catch(() => undefined) }));
        await stored;
        await within(COURTESY_MS, started);
      });
    } else await this.line.withSlot(() => accept(() => this.wakeHere(turn, { seen })));
  }

  /** Resolves once some node's worker, or the queue, has the turn, however long that takes. */
  async wake(turn: Turn, likelyHolder?: string): Promise<void> {
    const request = { op: "wake", ref: turn } as const;
    const askHolder = (): Promise<unknown> => this.ask(request);
    await (likelyHolder ? this.#calls.ask(likelyHolder, request, this.#site.term).catch(askHolder) : askHolder());
  }

  /** While the context is moving, or its node is dying, the request waits. */
  async ask(
    request: ContextRequest,
    { signal = this.#site.term.signal, emit }: Partial<CallContext> = {},
  ): Promise<unknown> {
    const { nats, term, worker } = this.#site;
    const isWake = request.op === "wake";
    const deadline = performance.now() + 2 * nats.lease.ms + nats.settings.shutdownGraceSecs * 1000;
    for (let tries = 0; ; tries++) {
      const holder = await this.#holderOf(request.ref, isWake ? term.signal : undefined);
      const elsewhere = !holder && !this.line.hasRoom;
      if (elsewhere && request.op === "wake") return await this.line.add(request.ref);
      const spare =
        elsewhere && (worker.stopping || request.op === "callTool") ? await this.line.freeNode() : undefined;
      try {
        return await this.#calls.ask(holder ?? spare ?? term.id, request, { signal, emit });
      } catch (error) {
        if (error !== NOT_HERE && !(error === WENT_SILENT && REPEATABLE.includes(request.op))) throw error;
        if (!isWake && performance.now() > deadline) throw error;
      }
      await untilAborted(sleep(backoffMs(tries, 5, nats.lease.tickMs / 2), term.signal), signal);
    }
  }

  /** A node that does not answer promptly is left out. */
  async contexts(owner: Caller): Promise<ContextInfo[]> {
    const nodes = new Set<string>();
    const found: ContextInfo[] = [];
    for await (const entry of this.#site.claims.scan(`context.${token(owner)}.*`)) {
      const { node, parked } = entry.json<Claim>();
      if (node) nodes.add(node);
      if (parked && !hasExpired(this.#site, parked)) {
        found.push({ contextId: parked.contextId, lastUsedAt: parked.lastUsedAt, busy: false });
      }
    }
    const call = { signal: AbortSignal.timeout(REQUEST_MS) };
    const held = [...nodes].map((node) => this.#calls.ask(node, { op: "contexts", owner }, call).catch(() => []));
    found.push(...((await Promise.all(held)).flat() as ContextInfo[]));
    return [...new Map(found.map((info) => [info.contextId, info])).values()].sort(
      (a, b) => a.lastUsedAt - b.lastUsedAt,
    );
  }

  /** Claims the context for this node, whether or not it has room, unless a live node has it. */
  async wakeHere(turn: Turn, visit: Visit = {}): Promise<void> {
    const taken = await this.holdings
      .visit(turn, ({ leaving }) => !leaving, { ...visit, taskId: turn.id })
      .catch((error) => (error === NOT_HERE ? false : Promise.reject(error)));
    if (taken) return;
    await visit.first;
    this.#site.background(this.wake(turn));
  }

  async #holderOf(ref: ContextRef, signal?: AbortSignal): Promise<string | undefined> {
    const { claims, term } = this.#site;
    return this.holdings.has(ref) ? term.id : (await claims.look(claimKey(ref), signal)).rival;
  }

  /** Only a refusal counts: a task for a node that has gone quiet will run on another. */
  async #requireRoomAt(node: string, owner: Caller): Promise<void> {
    await this.#calls
      .ask(node, { op: "requireRoom", owner }, { signal: AbortSignal.timeout(COURTESY_MS) })
      .catch((error) => {
        if (error instanceof ErrandError && error.kind === "busy") throw error;
      });
  }

  async #store(task: Task, turn: Turn): Promise<StoredTask | undefined> {
    const { nats, term, store } = this.#site;
    const stored = Promise.all([
      store.journal.create(task),
      nats.shelves.turns.swap(taskKey(turn), JSON.stringify(turn), 0, term.signal),
    ]);
    // Half a lease, so that a turn whose task is missing is never dropped while its caller may yet be told yes.
    const confirmed = await within(Math.min(PATIENCE_MS, nats.lease.ms / 2), stored).catch(() => undefined);
    if (confirmed) return confirmed[1] ? { task, turnSeq: confirmed[1] } : undefined;
    this.#site.background(stored.then(() => this.ask({ op: "cancel", ref: turn })));
    throw unavailable(`NATS did not confirm the task. If it was stored after all, its id is ${task.id}`);
  }
}
