// The steps and writes of a run, collected while it runs or read from a task's events.
import type { Step, TaskEvent } from "../../core/event.ts";
import { ASK_STEP, type FlowStep } from "../../core/flow.ts";
import { readableText } from "../../core/message.ts";
import type { Write } from "../../core/receipt.ts";
import { RUN_TOOL } from "../program/index.ts";

export interface DoneStep extends Omit<Step, "args"> {
  args: FlowStep["args"];
  /** The calls that it made, if it ran a program. */
  calls: DoneStep[];
  /** Set if this run skipped the flow's step. */
  skipped?: FlowStep;
}

export class Recording {
  readonly steps: DoneStep[] = [];
  /** Each write as it was last known, with the step that sent it. */
  readonly writes = new Map<string, { write: Write; step: DoneStep }>();
  readonly #numbered = new Map<number, DoneStep>();
  #calls: DoneStep[] = [];
  #last?: DoneStep;

  /** The last attempt of a task. */
  static of(events: readonly TaskEvent[]): Recording {
    const recording = new Recording();
    const start = events.findLastIndex((event) => event.type === "status" && event.attempt);
    let [number, question] = [events.slice(0, Math.max(0, start)).filter(({ type }) => type === "step").length, ""];
    const attempt = events.slice(Math.max(0, start));
    for (const event of attempt) {
      if (event.type === "step") recording.add(event.step, ++number);
      // An approval is asked for by the task's options or by a step, and is no step itself.
      if (event.type === "status" && event.message)
        question = event.message.metadata?.approval ? "" : readableText(event.message.parts);
      if (event.type === "input" && question) recording.addAnswer(question, readableText(event.message.parts));
    }
    recording.addWrites(attempt.flatMap((event) => (event.type === "write" ? event.write : [])));
    return recording;
  }

  /** Every step, including the calls that programs made. */
  get all(): DoneStep[] {
    return this.steps.flatMap((step) => [...step.calls, step]);
  }

  add(step: Step, number?: number): void {
    const done: DoneStep = { ...step, args: step.args as FlowStep["args"], calls: [] };
    if (step.tool === RUN_TOOL) done.calls = this.#calls.splice(0);
    (step.inProgram ? this.#calls : this.steps).push(done);
    if (number) this.#numbered.set(number, done);
    if (step.observed) this.#last = done;
  }

  addAnswer(question: string, answer: string, template?: FlowStep["args"]): void {
    const replayed = template && { template, replayed: true as const };
    this.add({ tool: ASK_STEP, args: { question, answer }, ok: true, summary: "", ms: 0, ...replayed });
  }

  skip(skipped: FlowStep): void {
    this.steps.push({ ...skipped, skipped, replayed: true, calls: [], ok: true, summary: "", ms: 0 });
  }

  addWrites(writes: readonly Write[]): void {
    for (const write of writes) {
      const step = this.writes.get(write.id)?.step ?? this.#numbered.get(write.step ?? 0) ?? this.#last;
      if (step) this.writes.set(write.id, { write, step });
    }
  }

  /** The writes of the run, or of one step, that the site may have saved. Sign-ins are left out. */
  kept(of?: DoneStep): Write[] {
    return this.sent(of).filter(({ outcome, signsIn }) => !signsIn && outcome !== "refused");
  }

  sent(of?: DoneStep): Write[] {
    return [...this.writes.values()].flatMap(({ write, step }) =>
      write.outcome !== "read" && (!of || step === of || of.calls.includes(step)) ? write : [],
    );
  }
}
