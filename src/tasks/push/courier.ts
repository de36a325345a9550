import { setTimeout as sleep } from "node:timers/promises";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError, messageOf } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { NetworkPolicy } from "../../core/policy.ts";
import type { TaskService } from "../../core/service.ts";
import type { Records } from "../../core/store.ts";
import type { Task } from "../../core/task.ts";
import type { Egress } from "../../net/egress.ts";
import { Lanes } from "./lanes.ts";
import { CURSORS, type Cursor, type Notice, type Notices, WEBHOOKS, type Webhook, webhookHeaders } from "./webhook.ts";

const TIMEOUT_MS = 15_000;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 600_000;
/** About two hours of them. */
const TRIES = 24;

export interface CourierDeps {
  service: TaskService;
  records: Records;
  egress: Egress;
  policy: NetworkPolicy;
  notices: Notices;
  log: Logger;
}

/** After one try: go on to the next notice, try this one again, or send this webhook nothing more. */
interface Outcome {
  next: "proceed" | "retry" | "stop";
  problem?: string;
}

/** Sends each webhook its task's events, one at a time and in order, and keeps its place in the records. */
export class Courier {
  readonly #deps: CourierDeps;
  // The runtime sends 256 requests at once and queues the rest, so webhooks that hang must never hold them all.
  readonly #perAddress = new Lanes(8);
  readonly #perCaller = new Lanes(64);

  constructor(deps: CourierDeps) {
    this.#deps = deps;
  }

  /** Ends when the webhook has had the final event or was given up. An abort leaves its cursor for the next run. */
  async serve(key: string, signal: AbortSignal): Promise<void> {
    const { records, notices } = this.#deps;
    const cursor = await records.get<Cursor>(CURSORS, key);
    if (!cursor) return;
    const webhook = await records.get<Webhook>(WEBHOOKS, key);
    const task = webhook && (await this.#taskOf(webhook));
    if (task) {
      for await (const notice of notices(task, webhook, cursor.seq, signal)) {
        if (!(await this.#deliver(notice, cursor, signal))) break;
      }
    }
    if (!signal.aborted) await records.delete(CURSORS, key);
  }

  async #taskOf({ owner, taskId }: Webhook): Promise<Task | undefined> {
    try {
      return await this.#deps.service.get(owner, taskId);
    } catch (error) {
      if (error instanceof ErrandError && error.kind === "not-found") return undefined;
      throw error;
    }
  }

  /** Whether to go on with the next notice. */
  async #deliver(notice: Notice, cursor: Cursor, signal: AbortSignal): Promise<boolean> {
    const { records, log } = this.#deps;
    for (;;) {
      if (cursor.retryAt > Date.now()) await sleep(cursor.retryAt - Date.now(), undefined, { signal });
      // Another node may have changed or deleted it.
      const webhook = await records.get<Webhook>(WEBHOOKS, cursor.key);
      if (!webhook) return false;
      const { next, problem } = await untilAborted(this.#postInTurn(webhook, notice, signal), signal);
      const stop = next === "stop" || (next === "retry" && cursor.failures + 1 >= TRIES);
      if (problem) {
        // The rest of the URL may hold a secret.
        const about = { taskId: webhook.taskId, host: new URL(webhook.config.url).host, problem };
        if (stop) log.warn(about, "Gave up on a webhook");
        else log.info(about, next === "retry" ? "A webhook will be tried again" : "A webhook refused an event");
      }
      if (stop) return false;
      const delay = Math.min(FIRST_DELAY_MS * 2 ** cursor.failures, LONGEST_DELAY_MS) * (0.75 + Math.random() / 2);
      if (next === "retry") Object.assign(cursor, { failures: cursor.failures + 1, retryAt: Date.now() + delay });
      else Object.assign(cursor, { seq: notice.seq, failures: 0, retryAt: 0 });
      await records.put(CURSORS, cursor.key, { ...cursor });
      if (next === "proceed") return true;
    }
  }

  #postInTurn(webhook: Webhook, notice: Notice, signal: AbortSignal): Promise<Outcome> {
    const { origin, pathname } = new URL(webhook.config.url);
    return this.#perAddress.run(`${webhook.owner} ${origin}${pathname}`, () =>
      this.#perCaller.run(webhook.owner, () => this.#post(webhook, notice, signal)),
    );
  }

  async #post({ config }: Webhook, { body, contentType }: Notice, stopped: AbortSignal): Promise<Outcome> {
    const { egress, policy } = this.#deps;
    const headers = { ...webhookHeaders(config), "content-type": contentType };
    const signal = AbortSignal.any([stopped, AbortSignal.timeout(TIMEOUT_MS)]);
    try {
      stopped.throwIfAborted();
      const response = await egress.fetch(
        config.url,
        { method: "POST", headers, body, signal, redirect: "manual" },
        policy,
      );
      await response.body?.cancel();
      return response.ok ? { next: "proceed" } : { next: after(response.status), problem: `HTTP ${response.status}` };
    } catch (error) {
      const refused = error instanceof ErrandError && error.kind === "forbidden";
      return { next: refused ? "stop" : "retry", problem: messageOf(error) };
    }
  }
}

function after(status: number): Outcome["next"] {
  if (status === 410) return "stop";
  // These judge the one body, so sending it again would only hold up the events behind it.
  return [400, 413, 415, 422].includes(status) ? "proceed" : "retry";
}
