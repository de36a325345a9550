// Plays the caller of a task whose writes are held, and checks its questions against the application's data.
import type { Task } from "./errand.ts";
import type { App, Input, Job } from "./job.ts";

/** Long enough for a write that was not held to reach the data. */
const THINKING_MS = 500;

export class Approver {
  readonly #asked: Task["approval"][] = [];
  #changedEarly = false;

  constructor(
    private readonly app: App,
    private readonly job: Job,
    private readonly inputs: Input[],
    private readonly dataBefore: unknown,
  ) {}

  readonly answer = async ({ approval }: Task): Promise<boolean | "all"> => {
    const { app, job, inputs } = this;
    this.#asked.push(approval);
    if (!job.asks) return job.options?.writes === "ask";
    await Bun.sleep(THINKING_MS);
    this.#changedEarly ||= !Bun.deepEquals(this.dataBefore, await app.data?.());
    return job.rows ? "all" : !inputs[0]?.decline;
  };

  /** What was wrong with the questions, or with a dry run's receipt, if anything. */
  fault({ receipt = [] }: Task): string | undefined {
    const { job, inputs } = this;
    const isDry = job.options?.writes === "deny";
    const held = isDry ? receipt.filter(({ sent }) => sent === false) : this.#asked;
    const shown = JSON.stringify(held);
    if (!job.asks) return held.length > 0 && !job.options?.writes ? `it asked: ${shown}` : undefined;
    if (this.#changedEarly) return "the data changed before the answer";
    const expected = isDry ? inputs : inputs.slice(0, 1);
    if (held.length !== expected.length) return `${held.length} writes were held, not ${expected.length}: ${shown}`;
    const values = (at: number) => Object.values(held[at]?.fields ?? {}).join();
    const lacking = expected.find((input, at) => job.asks?.some((name) => !values(at).includes(input[name])));
    return lacking && `it does not show ${JSON.stringify(lacking)}: ${shown}`;
  }
}

/** Jobs that approve, decline, approve for all rows and run dry. `inputOf` gives a new good input for each number. */
export function approvalJobs(of: Pick<Job, "steps" | "stored" | "asks">, inputOf: (n: number) => Input): Job[] {
  const [ask, deny] = ["ask", "deny"].map((writes) => ({ ...of, options: { writes } })) as [Job, Job];
  return [
    {
      ...ask,
      name: "approval: approve one write and decline another",
      good: [inputOf(1)],
      refused: [{ ...inputOf(2), decline: true, says: "the caller declined it" }],
    },
    { ...ask, name: "approval: approve for all rows", rows: [3, 4, 5].map(inputOf) },
    { ...deny, name: "approval: a dry run", rows: [6, 7].map((n) => ({ ...inputOf(n), says: "dry run" })) },
  ];
}
