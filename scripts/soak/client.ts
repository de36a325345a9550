import { EventSourceParserStream } from "eventsource-parser/stream";
import type { TaskView } from "../../src/api/task-api/schemas.ts";
import { Random } from "../lib/random.ts";
import { MARK, type MarkedSite } from "./site.ts";
import { CALLERS, type Target } from "./target.ts";

const CONTEXTS_PER_CLIENT = 3;
const PATIENCE_MS = 180_000;

export interface Scene {
  target: Target;
  site: MarkedSite;
  count(what: string): void;
  problem(what: string): void;
}

interface Job {
  task: string;
  /** What the answer must hold. */
  answer: string;
  /** The one file that must come back, and how it starts. */
  fileStart?: string;
}

function jobsFor(mark: string, site: MarkedSite): Job[] {
  const open = `open ${site.url("/", mark)}`;
  const home = `Home of ${mark}`;
  const read = { task: `${open} and report the text`, answer: "Stored " };
  const signIn = {
    task: `${open}, fill Name with ${mark}, click "Sign in", report the title`,
    answer: `Hello ${mark}`,
  };
  return [
    ...[read, read, read, read, signIn, signIn],
    { task: `open ${site.url("/slow", mark)} and report the title`, answer: home },
    { task: `${open}, click Popup, report the title`, answer: home },
    { task: `${open}, click Statement, report the title`, answer: home, fileStart: mark },
    { task: `${open}, take a screenshot, report the title`, answer: home, fileStart: "\x89PNG" },
  ];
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
    const mark = `mark-${this.caller}-${contextId ?? `once-${this.#number}-${this.#sent++}`}`;
    const job = random.pick(jobsFor(mark, site));
    const [streamed, cancels, disconnects] = [contextId && random.oneIn(2), random.oneIn(12), random.oneIn(8)];
    const [pauseMs, closes] = [random.below(300), contextId && random.oneIn(20)];
    const faultsBefore = target.faults;

    const id = await this.#persist(() =>
      streamed ? this.#sendAndHangUp(job.task, contextId) : this.#submit(job.task, contextId),
    );
    if (disconnects) await this.#follow(id, AbortSignal.timeout(pauseMs)).catch(() => {});
    if (disconnects || streamed) count("disconnects");
    if (cancels) await Bun.sleep(pauseMs).then(() => this.#persist(() => this.#cancel(id)));
    const task = await this.#persist(() => this.#follow(id, AbortSignal.timeout(PATIENCE_MS)));
    this.ended.set(id, task.status);

    const metFault = faultsBefore % 2 === 1 || target.faults !== faultsBefore;
    const foreign = JSON.stringify(task)
      .match(MARK)
      ?.find((seen) => seen !== mark);
    if (foreign) problem(`${mark} saw the data of ${foreign}`);
    if (task.status === "succeeded") await this.#checkResult(job, task);
    else if (task.status === "canceled" ? !cancels : !metFault) problem(`"${job.task}" ${task.status}: ${task.error}`);
    count(task.status === "failed" ? `failed: ${task.error?.replace(/http\S+|mark\S+/g, "…")}` : task.status);
    if (closes) await this.#persist(() => this.json("/session/close", { context_id: contextId }));
  }

  async json<T>(path: string, body?: object): Promise<T> {
    return (await this.#fetch(path, body)).json();
  }

  async #checkResult({ task, answer, fileStart }: Job, { id, output, artifacts }: TaskView): Promise<void> {
    const { problem } = this.#scene;
    if (!String(output).includes(answer)) problem(`"${task}" answered ${output}`);
    if (!fileStart) return;
    const read = async (): Promise<ArrayBuffer> =>
      (await this.#fetch(`/tasks/${id}/artifacts/${artifacts.at(-1)}`)).arrayBuffer();
    const content = artifacts.length > 0 ? Buffer.from(await this.#persist(read)).toString("latin1") : "";
    if (!content.startsWith(fileStart)) problem(`"${task}" gave the files [${artifacts}]: ${content.slice(0, 40)}`);
  }

  async #submit(task: string, contextId?: string): Promise<string> {
    return (await this.json<TaskView>("/tasks", { task, context_id: contextId })).id;
  }

  /** Over A2A, leaving as soon as the task has a name. */
  async #sendAndHangUp(text: string, contextId: string): Promise<string> {
    const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", contextId, parts: [{ text }] };
    for await (const event of eventsOf(await this.#fetch("/a2a/v1/message:stream", { message }))) return event.task.id;
    throw new Error("The stream ended before it named its task");
  }

  async #cancel(id: string): Promise<void> {
    const response = await this.#scene.target.fetch(this.caller, `/tasks/${id}`, undefined, { method: "DELETE" });
    if (!response.ok && response.status !== 409) throw new Error(`Cancel gave ${await response.text()}`);
  }

  async #follow(id: string, signal: AbortSignal): Promise<TaskView> {
    for await (const event of eventsOf(await this.#fetch(`/tasks/${id}/events`, undefined, { signal }))) {
      if (["succeeded", "failed", "canceled"].includes(event.status)) return event;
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
