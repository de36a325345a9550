import { untilAborted } from "../../core/abort.ts";
import { ErrandError, ignoreKind, messageOf } from "../../core/error.ts";
import { KeyedSemaphore } from "../../core/keyed-semaphore.ts";
import type { Logger } from "../../core/log.ts";
import type { NetworkPolicy } from "../../core/policy.ts";
import type { TaskService } from "../../core/service.ts";
import type { Records } from "../../core/store.ts";
import { backoffMs } from "../../core/time.ts";
import type { Egress } from "../../net/egress.ts";
import {
  CURSORS,
  type Cursor,
  type Deliveries,
  type Delivery,
  WEBHOOKS,
  type Webhook,
  webhookHeaders,
} from "./webhook.ts";

const TIMEOUT_MS = 15_000;
const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 600_000;
/** About two hours of them. */
const TRIES = 24;
/** A delivery that would wait behind this many counts as a failed try. */
const BACKLOG = 1000;

export interface WebhookSenderDeps {
  service: TaskService;
  records: Records;
  egress: Egress;
  policy: NetworkPolicy;
  deliveries: Deliveries;
  log: Logger;
}

/** After one try: go on to the next delivery, try this one again, or send this webhook nothing more. */
interface DeliveryResult {
  next: "proceed" | "retry" | "stop";
  problem?: string;
}

/** Sends each webhook its task's events, one at a time and in order, and keeps its place in the records. */
export class WebhookSender {
  // The runtime sends 256 requests at once and queues the rest, so webhooks that hang must never hold them all.
  readonly #perAddress = new KeyedSemaphore(8);
  readonly #perCaller = new KeyedSemaphore(64);

  constructor(private readonly deps: WebhookSenderDeps) {}

  /**
   * Sends until the webhook has had the final event, is given up, or fails a try. In that last case it gives the time
   * of the next one, so that a webhook which is down holds nothing in memory. An abort leaves the cursor as it is.
   */
  async serve(key: string, signal: AbortSignal): Promise<number | undefined> {
    const { service, records, deliveries } = this.deps;
    let cursor = await records.get<Cursor>(CURSORS, key);
    if (!cursor || cursor.retryAt > Date.now()) return cursor?.retryAt;
    const webhook = await records.get<Webhook>(WEBHOOKS, key);
    const task = webhook && (await service.getBrief(webhook.owner, webhook.taskId).catch(ignoreKind("not-found")));
    for await (const delivery of task ? deliveries(task, webhook, cursor.seq, signal) : []) {
      const next = await this.#try(delivery, cursor, signal);
      if (next === "stop") break;
      cursor = next === "retry" ? backedOff(cursor) : { key, seq: delivery.seq, failures: 0, retryAt: 0 };
      await records.put(CURSORS, key, cursor);
      if (next === "retry") return cursor.retryAt;
    }
    if (!signal.aborted) await records.delete(CURSORS, key);
    return undefined;
  }

  async #try(delivery: Delivery, { key, failures }: Cursor, signal: AbortSignal): Promise<DeliveryResult["next"]> {
    const { records, log } = this.deps;
    // Another node may have changed or deleted it.
    const webhook = await records.get<Webhook>(WEBHOOKS, key);
    if (!webhook) return "stop";
    const { next, problem } = await untilAborted(this.#postInTurn(webhook, delivery, signal), signal);
    if (!problem) return next;
    // The rest of the URL may hold a secret.
    const about = { task: webhook.taskId, host: new URL(webhook.config.url).host, problem };
    if (next === "stop" || (next === "retry" && failures + 1 >= TRIES)) {
      log.warn(about, "Gave up on a webhook");
      return "stop";
    }
    log.info(about, next === "retry" ? "A webhook will be tried again" : "A webhook refused an event");
    return next;
  }

  async #postInTurn(webhook: Webhook, delivery: Delivery, signal: AbortSignal): Promise<DeliveryResult> {
    const { owner, config } = webhook;
    const { origin, pathname } = new URL(config.url);
    const address = `${owner} ${origin}${pathname}`;
    if (this.#perAddress.waiting(address) + this.#perCaller.waiting(owner) >= BACKLOG) {
      return { next: "retry", problem: "Too many events are waiting to be sent to it." };
    }
    return await this.#perAddress.run(address, () =>
      this.#perCaller.run(owner, () => this.#post(webhook, delivery, signal)),
    );
  }

  async #post({ config }: Webhook, { body, contentType }: Delivery, stopped: AbortSignal): Promise<DeliveryResult> {
    const { egress, policy } = this.deps;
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

function backedOff(cursor: Cursor): Cursor {
  const delay = backoffMs(cursor.failures, FIRST_DELAY_MS, LONGEST_DELAY_MS);
  return { ...cursor, failures: cursor.failures + 1, retryAt: Date.now() + delay };
}

function after(status: number): DeliveryResult["next"] {
  if (status === 410) return "stop";
  // These judge the one body, so sending it again would only hold up the events behind it.
  return [400, 413, 415, 422].includes(status) ? "proceed" : "retry";
}
