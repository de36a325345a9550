import type { ContextInfo } from "../../src/core/service.ts";
import { until } from "../../test/support/wait.ts";
import { Random } from "../lib/random.ts";
import { Client, type Scene } from "./client.ts";
import type { Footprint } from "./footprint.ts";
import { type MarkedSite, startMarkedSite } from "./site.ts";
import { CONCURRENCY, Target } from "./target.ts";

export type Fault = "browser kill" | "SIGKILL" | "SIGTERM";

/** Mixed browser tasks from several callers, with faults among them, and the checks on how it all ended. */
export class Soak {
  readonly counts: Record<string, number> = {};
  readonly problems: string[] = [];
  readonly target: Target;
  readonly #site: MarkedSite;
  readonly #clients: Client[];
  readonly #random: Random;

  constructor(dir: string, seed: number) {
    const problem = (what: string): void => void this.problems.push(what);
    this.target = new Target(dir);
    this.#site = startMarkedSite(problem);
    this.#random = new Random(seed);
    const scene: Scene = { target: this.target, site: this.#site, problem, count: (what) => this.#count(what) };
    this.#clients = Array.from({ length: CONCURRENCY }, (_, number) => new Client(scene, number, seed));
  }

  /** Runs this many tasks. Each fault strikes once, at a random moment of its own share of them. */
  async run(tasks: number, faults: Fault[] = []): Promise<void> {
    const share = Math.floor(tasks / faults.length);
    const due = new Map(faults.map((fault, index) => [index * share + this.#random.below(share), fault]));
    let striking = Promise.resolve();
    let started = 0;
    const work = async (client: Client): Promise<void> => {
      while (started < tasks) {
        const fault = due.get(started++);
        if (fault) striking = striking.then(() => this.#strike(fault));
        await client.runOne().catch((error) => this.problems.push(String(error)));
      }
    };
    await Promise.all(this.#clients.map(work));
    await striking;
  }

  /** With every context closed: the least of each figure over some seconds, since memory is given back late. */
  async footprintAtRest(secs: number): Promise<Footprint> {
    for (const client of this.#clients) {
      for (const { contextId } of await client.json<ContextInfo[]>("/console/api/contexts")) {
        await client.json("/session/close", { context_id: contextId });
      }
    }
    const least = await this.target.footprint();
    for (let waited = 0; waited < secs; waited++) {
      await Bun.sleep(1000);
      for (const [name, value] of Object.entries(await this.target.footprint()) as [keyof Footprint, number][]) {
        least[name] = Math.min(least[name], value);
      }
    }
    return least;
  }

  /** Every accepted task still reads as it ended, none is left over, and nothing outlived its server. */
  async audit(): Promise<void> {
    const noted = (error: unknown): void => void this.problems.push(String(error));
    for (const client of this.#clients) {
      for (const [id, status] of client.ended) {
        const task = await client.json<{ status: string }>(`/tasks/${id}`).catch(noted);
        if (task && task.status !== status) noted(`Task ${id} was ${status}, and is now ${task.status}`);
      }
      // These include tasks whose ids were lost with a dying server's reply.
      for (const status of ["queued", "running", "input_required"]) {
        const none = async (): Promise<boolean> => (await client.json<[]>(`/tasks?status=${status}`)).length === 0;
        await until(none, `${client.caller}'s ${status} tasks to end`).catch(noted);
      }
    }
    await until(() => this.target.strays().length === 0, "the processes of dead servers to end").catch(noted);
    this.problems.push(...this.target.complaints());
    this.counts["orders at the site"] = this.#site.orders.size;
    this.counts["orders repeated"] = [...this.#site.orders.values()].filter((times) => times > 1).length;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.target[Symbol.asyncDispose]();
    this.#site.stop();
  }

  async #strike(fault: Fault): Promise<void> {
    await Bun.sleep(this.#random.below(100));
    if (fault !== "browser kill") await this.target.restart(fault);
    else if (!(await this.target.killBrowser())) return;
    this.#count(fault);
  }

  #count(what: string): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }
}
