import { EventSourceParserStream } from "eventsource-parser/stream";
import type { TaskView } from "../../src/api/task-view.ts";
import { Random } from "../lib/random.ts";
import { type Job, jobsFor } from "./jobs.ts";
import { MARK, type MarkedSite } from "./site.ts";
import { CALLERS, type Target } from "./target.ts";

const CONTEXTS_PER_CLIENT = 3;
const TIMEOUT_MS = 180_000;
const FINISHED = ["succeeded", "failed", "canceled"];

export interface Scene {
  target: Target;
  site: MarkedSite;
  count(what: string): void;
  problem(what: string): void;
}

/** Sends one task at a time, and checks how each ends. Clients of different callers use the same context ids. */
export class Client {
  readonly caller: string;
  /** The status that each accepted task ended in. */
  readonly ended = new Map<string, string>();
  readonly #scene: Scene;
  readonly #number: number;
  readonly #random: Random;
  #sent = 0;

  constructor(scene: Scene, number: number, seed: number) {
    this.#scene = scene;
    this.#number = number;
    this.#random = new Random(seed * 1000 + number);
    this.caller = CALLERS[number % CALLERS.length] as string;
  }

  async runOne(): Promise<void> {
    const { target, site, count, problem } = this.#scene;
    const random = this.#random;
    const kept = `${Math.floor(this.#number / CALLERS.length)}-${random.below(CONTEXTS_PER_CLIENT)}`;
    const contextId = random.oneIn(2) ? kept : undefined;
    const sendId = `${this.#number}-${this.#sent++}`;
    const mark = `mark-${this.caller}-${contextId ?? `once-${sendId}`}`;
    const job = random.pick(jobsFor(mark, sendId, site));
    const { request } = job;
    const what = JSON.stringify(request);
    const [streamed, cancels, disconnects] = [
      contextId && Object.keys(request).length === 1 && random.oneIn(2),
      random.oneIn(12),
      random.oneIn(8),
    ];
    const [pauseMs, closes] = [random.below(300), contextId && random.oneIn(20)];
    const faultsBefore = target.faults;

    // Each try is the same request, so that a reply which was lost with its server does not make a second task.
    const send = (): Promise<string> =>
      this.#persist(() =>
        streamed && request.task
          ? this.#sendAndHangUp(request.task, contextId, sendId)
          : this.#submit({ ...request, context_id: contextId }, sendId),
      );
    const repeats = job.orders ? random.pick(["never", "at once", "afterwards"]) : "never";
    const [id, twin] = await Promise.all([send(), repeats === "at once" ? send() : undefined]);
    if (disconnects) await this.#follow(id, AbortSignal.timeout(pauseMs)).catch(() => {});
    if (disconnects || streamed) count("disconnects");
    if (cancels) await Bun.sleep(pauseMs).then(() => this.#persist(() => this.#cancel(id)));
    if (job.asks) await this.#answerQuestions(id);
    const task = await this.#persist(() => this.#follow(id, AbortSignal.timeout(TIMEOUT_MS)));
    this.ended.set(id, task.status);

    const metFault = faultsBefore % 2 === 1 || target.faults !== faultsBefore;
    const foreign = JSON.stringify(task)
      .match(MARK)
      ?.find((seen) => seen !== mark);
    if (foreign) problem(`${mark} saw the data of ${foreign}`);
    if (task.status === "succeeded") await this.#checkResult(job, task);
    else if (task.status === "canceled" ? !cancels : !metFault) problem(`${what} ${task.status}: ${task.error}`);
    count(task.status === "failed" ? `failed: ${task.error?.replace(/http\S+|mark\S+/g, "…")}` : task.status);
    const again = repeats === "afterwards" ? await send() : twin;
    if (again) count(again === id ? "repeated sends recognised" : "repeated sends run anew");
    // An A2A message runs anew if its first task ended with no side effect. The site tells if that was wrong.
    if (again && again !== id && !streamed) problem(`One Idempotency-Key made the tasks ${id} and ${again}`);
    if (again && again !== id) await this.#persist(() => this.#follow(again, AbortSignal.timeout(TIMEOUT_MS)));
    if (closes) await this.#persist(() => this.json("/session/close", { context_id: contextId }));
  }

  async json<T>(path: string, body?: object): Promise<T> {
    return (await this.#fetch(path, body)).json();
  }

  async #checkResult(
    { request, answer, fileStart, orders = [] }: Job,
    { id, output, artifacts }: TaskView,
  ): Promise<void> {
    const { site, problem } = this.#scene;
    const task = JSON.stringify(request);
    if (!orders.every((order) => site.orders.has(order))) problem(`${task} succeeded, and the site has no such order`);
    if (!String(output).includes(answer)) problem(`${task} answered ${output}`);
    if (!fileStart) return;
    const read = async (): Promise<ArrayBuffer> =>
      (await this.#fetch(`/tasks/${id}/artifacts/${artifacts.at(-1)}`)).arrayBuffer();
    const content = artifacts.length > 0 ? Buffer.from(await this.#persist(read)).toString("latin1") : "";
    if (!content.startsWith(fileStart)) problem(`${task} gave the files [${artifacts}]: ${content.slice(0, 40)}`);
  }

  async #submit(body: object, key: string): Promise<string> {
    const response = await this.#fetch("/tasks", body, { headers: { "idempotency-key": key } });
    return ((await response.json()) as TaskView).id;
  }

  /** Approves a write, or agrees to the price that it read, after a while, as a person would. It returns when the task has finished. */
  async #answerQuestions(id: string): Promise<void> {
    const { target, count } = this.#scene;
    const read = (): Promise<TaskView> => this.#persist(() => this.json(`/tasks/${id}`));
    const deadline = Date.now() + TIMEOUT_MS;
    const isOpen = ({ status }: TaskView): boolean => !FINISHED.includes(status) && Date.now() < deadline;
    for (let task = await read(); isOpen(task); task = await read()) {
      await Bun.sleep(task.question ? this.#random.below(1500) : 100);
      if (!task.question) continue;
      const body = {
        ...(task.approval ? { approve: this.#random.pick([true, "all"]) } : { text: /\d+/.exec(task.question)?.[0] }),
        question_id: this.#random.pick([task.question_id, undefined]),
      };
      const post = async (): Promise<string> => (await target.fetch(this.caller, `/tasks/${id}/input`, body)).text();
      // While the task runs again after a restart, the same answer is sent until there is a question to meet it.
      let reply = await this.#persist(post);
      while (reply.includes("is not waiting") && isOpen(await read())) {
        await Bun.sleep(100);
        reply = await this.#persist(post);
      }
      const taken = task.approval ? "approvals" : "answers";
      count(reply.includes("answer was not used") ? "stale answers refused" : taken);
    }
  }

  /** Over A2A, leaving as soon as the task has a name. */
  async #sendAndHangUp(text: string, contextId: string | undefined, messageId: string): Promise<string> {
    const message = { messageId, role: "ROLE_USER", contextId, parts: [{ text }] };
    for await (const event of eventsOf(await this.#fetch("/a2a/v1/message:stream", { message }))) return event.task.id;
    throw new Error("The stream ended before it named its task");
  }

  async #cancel(id: string): Promise<void> {
    const response = await this.#scene.target.fetch(this.caller, `/tasks/${id}`, undefined, { method: "DELETE" });
    if (!response.ok && response.status !== 409) throw new Error(`Cancel gave ${await response.text()}`);
  }

  async #follow(id: string, signal: AbortSignal): Promise<TaskView> {
    for await (const event of eventsOf(await this.#fetch(`/tasks/${id}/events`, undefined, { signal }))) {
      // A row has a status too.
      if (event.id === id && FINISHED.includes(event.status)) return event;
    }
    throw new Error(`The events of task ${id} ended before it did`);
  }

  async #fetch(path: string, body?: object, init?: RequestInit): Promise<Response> {
    const response = await this.#scene.target.fetch(this.caller, path, body, init);
    if (!response.ok) throw new Error(`${path} gave ${await response.text()}`);
    return response;
  }

  /** Tries again if a restart cut the work short. Nothing else excuses an error. */
  async #persist<T>(work: () => Promise<T>): Promise<T> {
    const { target } = this.#scene;
    for (;;) {
      const before = target.outages;
      try {
        return await work();
      } catch (error) {
        if (target.outages === before) throw error;
      }
    }
  }
}

// biome-ignore lint/suspicious/noExplicitAny: each API's events have a shape of their own
async function* eventsOf({ body }: Response): AsyncIterable<any> {
  const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  for await (const { data } of events ?? []) yield JSON.parse(data);
}
