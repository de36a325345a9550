import type { VNode } from "preact";
import { type Artifact, readableText } from "../../core/message.ts";
import { isFailure } from "../../core/page.ts";
import { evidenceOf } from "../../core/receipt.ts";
import { ANSWER_ARTIFACT_ID, isSettled, isWaiting, type Task, type TaskState } from "../../core/task.ts";
import type { Trace } from "../../core/trace-of.ts";
import { STATE_STYLES } from "../lib/states.ts";
import { Composer } from "./composer.tsx";
import { isFile, Parts } from "./parts.tsx";
import { TaskApproval } from "./task-receipt.tsx";
import { CopyButton, Section } from "./widgets.tsx";

const HEADINGS: Partial<Record<TaskState, string>> = {
  succeeded: "Answer",
  "input-required": "Question",
  "auth-required": "Login needed",
  failed: "Why it failed",
  rejected: "Why it was rejected",
  canceled: "Canceled",
};

/** Of the last steps that failed in a row, one at which the site itself failed: the others often fail because of it. */
function FailedStep({ task, trace: { steps }, onReveal }: TaskResultProps): VNode | null {
  const upToLast = steps.slice(0, steps.findLastIndex(({ ok }) => !ok) + 1);
  const failed = upToLast.slice(upToLast.findLastIndex(({ ok }) => ok) + 1);
  const step = failed.findLast(({ events }) => events?.some(isFailure)) ?? failed.at(-1);
  if (!step) return null;
  return (
    <p class="failed-step muted">
      <button type="button" class="link" onClick={() => onReveal(step.seq)}>
        Step {steps.indexOf(step) + 1} failed: {step.tool}
      </button>{" "}
      {!readableText(task.statusMessage?.parts ?? []).includes(step.summary) && step.summary}
    </p>
  );
}

interface TaskResultProps {
  task: Task;
  trace: Trace;
  onReveal(seq: number): void;
}

/** The answer, the question with a field for the reply, or the reason for failure. */
export function TaskResult({ task, trace, onReveal }: TaskResultProps): VNode | null {
  const { state, statusMessage } = task;
  if (!isSettled(state) || !statusMessage) return null;
  const { approval } = evidenceOf(task);
  return (
    <section class={`result stack ${STATE_STYLES[state].tone}`} aria-label={HEADINGS[state]}>
      <div class="section-head">
        <h2>{HEADINGS[state]}</h2>
        {!isWaiting(state) && <CopyButton text={readableText(statusMessage.parts)} label="Copy this text" />}
      </div>
      {approval ? (
        <TaskApproval key={statusMessage.id} task={task} approval={approval} />
      ) : (
        <Parts parts={statusMessage.parts} />
      )}
      {state === "failed" && !task.rows && <FailedStep task={task} trace={trace} onReveal={onReveal} />}
      {isWaiting(state) && !approval && (
        <Composer
          key={task.statusMessage?.id}
          label="Your answer"
          placeholder="Your answer"
          action="Answer"
          to={{ taskId: task.id, questionId: task.statusMessage?.id }}
        />
      )}
    </section>
  );
}

/** All but the answer: files together, and anything else that a runner published under its own name. */
export function Artifacts({ artifacts }: { artifacts: Artifact[] }): VNode {
  const others = artifacts.filter(({ id }) => id !== ANSWER_ARTIFACT_ID);
  const files = others.flatMap(({ parts }) => parts.filter(isFile));
  const groups = [
    ...others.map(({ id, name, parts }) => ({ id, name: name ?? id, parts: parts.filter((part) => !isFile(part)) })),
    { id: "", name: "Files", parts: files },
  ];
  return (
    <>
      {groups
        .filter(({ parts }) => parts.length > 0)
        .map(({ id, name, parts }) => (
          <Section key={id} title={name}>
            <Parts parts={parts} />
          </Section>
        ))}
    </>
  );
}
