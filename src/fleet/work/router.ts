import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import type { ContextInfo } from "../../core/service.ts";
import { type Caller, type ContextRef, inputBytes, type Task } from "../../core/task.ts";
import { backoffMs, sleep, within } from "../../core/time.ts";
import { REQUEST_MS, RETRY_TIMEOUT_MS, unavailable } from "../nats/connection.ts";
import { hashKey } from "../nats/kv.ts";
import { taskKey } from "../nats/layout.ts";
import { claimKey, type StoredTask, type UseOptions } from "./claimed-context.ts";
import { ClaimedContexts } from "./claimed-contexts.ts";
import type { Claim, SeenClaim } from "./claims.ts";
import type { MemberDeps, TaskRef } from "./deps.ts";
import { hasExpired } from "./hand-over.ts";
import { type ContextRequest, type NodeRequest, serveRequest } from "./requests.ts";
import { NO_RESPONSE, Rpc, type RpcContext, WRONG_NODE } from "./rpc.ts";
import { WorkQueue } from "./work-queue.ts";

/** How long a caller waits for its task to reach a node, once it is stored and will run in any case. */
const DISPATCH_WAIT_MS = 500;
const REPEATABLE: ContextRequest["op"][] = ["wake", "cancel", "closeContext", "saveProfile"];

/** Gets each task and request to the node that holds its context, or to one that can. */
export class Router {
  readonly queue: WorkQueue;
  readonly claimedContexts: ClaimedContexts;
  readonly #rpc: Rpc<NodeRequest>;

  constructor(private readonly deps: MemberDeps) {
    this.queue = new WorkQueue(deps, (turn) => within(DISPATCH_WAIT_MS, deps.background(this.dispatchHere(turn))));
    this.claimedContexts = new ClaimedContexts(deps, this.queue);
    this.#rpc = new Rpc(deps.nats, deps.term, (request, call) =>
      serveRequest(deps, this.claimedContexts, request, call),
    );
  }

  async add(task: Task, contextIsNew: boolean): Promise<void> {
    const { claims, worker, background } = this.deps;
    const turn = { id: task.id, owner: task.owner, contextId: task.contextId, bytes: inputBytes(task) || undefined };
    const key = claimKey(turn);
    const isHere = this.claimedContexts.has(turn);
    const seen: SeenClaim = isHere || contextIsNew ? { key, seq: 0 } : await claims.read(key);
    const accept = async (deliver: () => Promise<unknown>): Promise<void> => {
      await this.#store(task, turn);
      await within(DISPATCH_WAIT_MS, background(deliver()));
    };
    if (isHere || seen.otherNode) {
      await (seen.otherNode
        ? this.#requireCapacityAt(seen.otherNode, turn)
        : worker.requireCapacity(turn.owner, turn.bytes));
      await accept(() => this.dispatch(turn, seen.otherNode));
    } else if (!this.queue.hasCapacity) {
      await this.queue.requireCapacity(turn);
      await accept(() => this.queue.add(turn));
    } else if (contextIsNew) {
      await this.queue.withSlot(async () => {
        const stored = this.#store(structuredClone(task), turn);
        const started = background(this.dispatchHere(turn, { seen, first: stored.catch(() => undefined) }));
        await stored;
        await within(DISPATCH_WAIT_MS, started);
      });
    } else await this.queue.withSlot(() => accept(() => this.dispatchHere(turn, { seen })));
  }

  /** Resolves once some node's worker, or the queue, has the turn, however long that takes. */
  async dispatch(turn: TaskRef, likelyHolder?: string): Promise<void> {
    const request = { op: "wake", ref: turn } as const;
    const callHolder = (): Promise<unknown> => this.call(request);
    await (likelyHolder ? this.#rpc.call(likelyHolder, request, this.deps.term).catch(callHolder) : callHolder());
  }

  /** While the context is moving, or its node is dying, the request waits. */
  async call(
    request: ContextRequest,
    { signal = this.deps.term.signal, emit }: Partial<RpcContext> = {},
  ): Promise<unknown> {
    const { nats, term, worker } = this.deps;
    const isDispatch = request.op === "wake";
    const deadline = performance.now() + 2 * nats.lease.ms + nats.settings.shutdownGraceSecs * 1000;
    for (let tries = 0; ; tries++) {
      const holder = await this.#holderOf(request.ref, isDispatch ? term.signal : undefined);
      const elsewhere = !holder && !this.queue.hasCapacity;
      if (elsewhere && request.op === "wake") return await this.queue.add(request.ref);
      const spare =
        elsewhere && (worker.stopping || request.op === "callTool") ? await this.queue.freeNode() : undefined;
      try {
        return await this.#rpc.call(holder ?? spare ?? term.id, request, { signal, emit });
      } catch (error) {
        if (error !== WRONG_NODE && !(error === NO_RESPONSE && REPEATABLE.includes(request.op))) throw error;
        if (!isDispatch && performance.now() > deadline) throw error;
      }
      await untilAborted(sleep(backoffMs(tries, 5, nats.lease.tickMs / 2), term.signal), signal);
    }
  }

  /** A node that does not answer promptly is left out. */
  async contexts(owner: Caller): Promise<ContextInfo[]> {
    const nodes = new Set<string>();
    const found = new Map<string, ContextInfo>();
    for await (const entry of this.deps.nats.kv.claims.scan(`context.${hashKey(owner)}.*`)) {
      const { node, parked } = entry.json<Claim>();
      if (node) nodes.add(node);
      if (parked && !hasExpired(this.deps, parked)) {
        found.set(parked.contextId, { contextId: parked.contextId, lastUsedAt: parked.lastUsedAt, busy: false });
      }
    }
    const call = { signal: AbortSignal.timeout(REQUEST_MS) };
    const held = [...nodes].map((node) => this.#rpc.call(node, { op: "contexts", owner }, call).catch(() => []));
    for (const info of (await Promise.all(held)).flat() as ContextInfo[]) found.set(info.contextId, info);
    return [...found.values()].sort((a, b) => a.lastUsedAt - b.lastUsedAt);
  }

  /** Claims the context for this node, whether or not it has room, unless a live node has it. */
  async dispatchHere(turn: TaskRef, use: UseOptions = {}): Promise<void> {
    const taken = await this.claimedContexts
      .use(turn, ({ leaving }) => !leaving, { ...use, taskId: turn.id })
      .catch((error) => (error === WRONG_NODE ? false : Promise.reject(error)));
    if (taken) return;
    await use.first;
    this.deps.background(this.dispatch(turn));
  }

  async #holderOf(ref: ContextRef, signal?: AbortSignal): Promise<string | undefined> {
    const { claims, term } = this.deps;
    return this.claimedContexts.has(ref) ? term.id : (await claims.look(claimKey(ref), signal)).otherNode;
  }

  /** Only a refusal counts: a task for a node that has gone quiet will run on another. */
  async #requireCapacityAt(node: string, { owner, bytes }: TaskRef): Promise<void> {
    await this.#rpc
      .call(node, { op: "requireRoom", owner, bytes }, { signal: AbortSignal.timeout(DISPATCH_WAIT_MS) })
      .catch((error) => {
        if (error instanceof ErrandError && error.kind === "busy") throw error;
      });
  }

  async #store(task: Task, turn: TaskRef): Promise<StoredTask | undefined> {
    const { nats, term, store } = this.deps;
    const stored = Promise.all([
      store.journal.create(task),
      nats.kv.turns.compareAndSet(taskKey(turn), JSON.stringify(turn), 0, term.signal),
    ]);
    // Half a lease, so that a turn whose task is missing is never dropped while its caller may yet be told yes.
    const confirmed = await within(Math.min(RETRY_TIMEOUT_MS, nats.lease.ms / 2), stored).catch(() => undefined);
    if (confirmed) return confirmed[1] ? { task, turnSeq: confirmed[1] } : undefined;
    this.deps.background(stored.then(() => this.call({ op: "cancel", ref: turn })));
    throw unavailable(`NATS did not confirm the task. If it was stored after all, its id is ${task.id}`);
  }
}
