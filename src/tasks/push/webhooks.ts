import { ErrandError } from "../../core/error.ts";
import { KeyedSemaphore } from "../../core/keyed-semaphore.ts";
import { isFinished, type Task } from "../../core/task.ts";
import { sleep } from "../../core/time.ts";
import { WebhookSender, type WebhookSenderDeps } from "./sender.ts";
import { CURSORS, type Cursor, WEBHOOKS, type Webhook, type WebhookConfig, webhookKey } from "./webhook.ts";

const PER_TASK = 16;
const FIELD_CHARS = 8192;
const RETRY_AFTER_ERROR_MS = 5000;

/** Runs the work unless another node is running work of this name. The signal aborts if this node loses its claim. */
export type Exclusively = (name: string, work: (signal: AbortSignal) => Promise<void>) => Promise<unknown>;

type Registration = Pick<Webhook, "config" | "version" | "baseUrl">;

export interface WebhooksDeps extends WebhookSenderDeps {
  exclusively: Exclusively;
}

/** The webhooks of tasks, and a delivery loop for each that still has events to come. Callers check ownership. */
export class Webhooks {
  readonly #sender: WebhookSender;
  readonly #loops = new Map<string, { stop: AbortController; ended: Promise<unknown> }>();
  /** One task's webhooks change one at a time. */
  readonly #changes = new KeyedSemaphore(1);
  #closed = false;

  constructor(private readonly deps: WebhooksDeps) {
    this.#sender = new WebhookSender(deps);
  }

  /** Refuses a config that could never be delivered to. The address is judged again at each delivery. */
  async check({ url, token, authentication }: WebhookConfig): Promise<void> {
    const texts = {
      token,
      "authentication.scheme": authentication?.schemes.join(),
      "authentication.credentials": authentication?.credentials,
    };
    for (const [field, text = ""] of Object.entries(texts)) {
      if (/[^ -~]/.test(text) || text.length > FIELD_CHARS) {
        throw invalidConfig(
          field,
          `expected at most ${FIELD_CHARS} printable ASCII characters, as it is sent in a header.`,
        );
      }
    }
    if (url.length > FIELD_CHARS) throw invalidConfig("url", `expected at most ${FIELD_CHARS} characters.`);
    await this.deps.egress.check(url, this.deps.policy).catch((error: ErrandError) => {
      // A name that does not resolve now may do so later.
      if (error.kind !== "unavailable") throw invalidConfig("url", error.message);
    });
  }

  /** Adds or replaces a config that passed `check`. It gets the events past `task.seq`, and always the final one. */
  set(task: Task, given: Registration): Promise<WebhookConfig> {
    return this.#changes.run(task.id, () => this.#set(task, given));
  }

  /** For a config that came with a message. A repeat of that message adds no second one. */
  async attach(task: Task, given: Registration): Promise<void> {
    await this.#changes.run(task.id, async () => {
      const known = task.repeated && (await this.list(task.id)).some(({ url }) => url === given.config.url);
      if (!known) await this.#set(task, given);
    });
  }

  async #set(task: Task, given: Registration): Promise<WebhookConfig> {
    const { records } = this.deps;
    const config = { ...given.config, id: given.config.id ?? task.id };
    const others = (await this.list(task.id)).filter(({ id }) => id !== config.id);
    if (others.length >= PER_TASK)
      throw invalidConfig("id", `a task has at most ${PER_TASK} webhooks; delete one first.`);
    const key = webhookKey(task.id, config.id);
    await this.#stop(key);
    const pending = await records.get<Cursor>(CURSORS, key);
    const seq = pending?.seq ?? (isFinished(task.state) ? task.seq - 1 : task.seq);
    await records.put(WEBHOOKS, key, { ...given, config, owner: task.owner, taskId: task.id } satisfies Webhook);
    await records.put(CURSORS, key, { key, seq, failures: 0, retryAt: 0 } satisfies Cursor);
    this.#start(key);
    return config;
  }

  async list(taskId: string): Promise<WebhookConfig[]> {
    return (await this.deps.records.list<Webhook>(WEBHOOKS, webhookKey(taskId, ""))).map(({ config }) => config);
  }

  delete(taskId: string, id = taskId): Promise<void> {
    const key = webhookKey(taskId, id);
    return this.#changes.run(taskId, async () => {
      await this.#stop(key);
      await this.deps.records.delete(WEBHOOKS, key);
      await this.deps.records.delete(CURSORS, key);
    });
  }

  /** For a task that no longer exists. */
  async drop(taskId: string): Promise<void> {
    for (const { id } of await this.list(taskId)) await this.delete(taskId, id);
  }

  /** Takes up every unfinished delivery that no node is running. */
  async resume(): Promise<void> {
    for (const { key } of await this.deps.records.list<Cursor>(CURSORS, "")) this.#start(key);
  }

  /** Stops delivering. What is left goes out after the next `resume`. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#loops.keys()].map((key) => this.#stop(key)));
  }

  #start(key: string): void {
    if (this.#closed || this.#loops.has(key)) return;
    const stop = new AbortController();
    const ended = this.#serve(key, stop.signal).finally(() => this.#loops.delete(key));
    this.#loops.set(key, { stop, ended });
  }

  /** The claim is given up between tries, and the cursor tells whichever node comes next when to try. */
  async #serve(key: string, stopped: AbortSignal): Promise<void> {
    const { exclusively, log } = this.deps;
    let retryAt: number | undefined;
    do {
      try {
        if (retryAt) await sleep(Math.max(retryAt - Date.now(), 1), stopped);
        retryAt = undefined;
        await exclusively(`webhook/${key}`, async (lost) => {
          retryAt = await this.#sender.serve(key, AbortSignal.any([stopped, lost]));
        });
      } catch (error) {
        if (stopped.aborted) return;
        log.warn({ err: error }, "Webhook delivery failed, and will be retried");
        retryAt = Date.now() + RETRY_AFTER_ERROR_MS;
      }
    } while (retryAt);
  }

  async #stop(key: string): Promise<void> {
    const loop = this.#loops.get(key);
    loop?.stop.abort();
    await loop?.ended;
  }
}

function invalidConfig(field: string, problem: string): ErrandError {
  return new ErrandError("invalid", `The webhook's ${field}: ${problem}`, { field });
}
