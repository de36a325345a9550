import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Approval } from "../../core/approval.ts";
import { readableText } from "../../core/message.ts";
import { evidenceOf, type Write } from "../../core/receipt.ts";
import { EFFECT_TEXT } from "../../core/receipt-text.ts";
import type { Task } from "../../core/task.ts";
import { call } from "../lib/api.ts";
import { formatCount } from "../lib/format.ts";
import { useAction } from "../lib/hooks.ts";
import { ErrorMessage, Section } from "./widgets.tsx";

const WRITES_AT_ONCE = 20;
const TONES = { accepted: "good", refused: "bad", unknown: "waiting", read: "neutral" };

/** What the caller should know beside the answer: the warnings, and whether a failed task is safe to repeat. */
export function TaskCautions({ task }: { task: Task }): VNode | null {
  const { warnings, effect: ofTask } = evidenceOf(task);
  // In a batch, each row's status says so.
  const effect = task.rows ? undefined : ofTask;
  if (!effect && warnings.length === 0) return null;
  return (
    <ul class="cautions stack" aria-label="Effect and warnings">
      {effect && <li class={effect === "none" ? "neutral" : "waiting"}>{EFFECT_TEXT[effect]}</li>}
      {warnings.map((text) => (
        <li key={text} class="waiting">
          Warning: {text}
        </li>
      ))}
    </ul>
  );
}

function Fields({ fields = {} }: Pick<Write, "fields">): VNode {
  return (
    <dl class="small">
      {Object.entries(fields).map(([name, value]) => (
        <div key={name}>
          <dt class="muted">{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** What is held, with the buttons that answer for it. */
export function TaskApproval({ task, approval }: { task: Task; approval: Approval }): VNode {
  const { id: questionId, parts = [] } = task.statusMessage ?? {};
  const answer = useAction((text: string, approveAll?: boolean) =>
    call("send", { text, approveAll, taskId: task.id, questionId }),
  );
  const button = (label: string, text: string, approveAll?: boolean): VNode => (
    <button type="button" disabled={answer.busy} onClick={(click) => click.detail > 1 || answer.run(text, approveAll)}>
      {label}
    </button>
  );
  return (
    <div class="receipt approval stack">
      <p class="prose">{readableText(parts).split("\n", 1)[0]}</p>
      <code class="prose">
        {approval.method} {approval.url}
      </code>
      <Fields fields={approval.fields} />
      <div class="row">
        {button("Approve", "yes")}
        {task.rows && button("Approve for all rows", "yes", true)}
        {button("Decline", "no")}
      </div>
      <ErrorMessage text={answer.error} />
    </div>
  );
}

function WriteEntry({ write }: { write: Write }): VNode {
  const { row, step, method, url, status, fields, message, outcome, sent } = write;
  return (
    <li class="stack">
      <div class="row">
        <span class={`badge ${TONES[outcome]}`}>{sent === false ? "not sent" : outcome}</span>
        <code class="grow clip" title={url}>
          {method} {url.replace(/^\w+:\/\//, "")}
        </code>
        <span class="muted small">
          {[status && `HTTP ${status}`, row && `row ${row}`, step && `step ${step}`].filter(Boolean).join(" · ")}
        </span>
      </div>
      {message && <p class="prose">{message}</p>}
      <Fields fields={fields} />
    </li>
  );
}

/** What the task sent to sites, and what they said to it. */
export function TaskReceipt({ task }: { task: Task }): VNode | null {
  const [limit, setLimit] = useState(WRITES_AT_ONCE);
  const writes = task.writes?.filter(({ outcome }) => outcome !== "read") ?? [];
  if (writes.length === 0) return null;
  return (
    <Section title="Receipt" aside={<span class="muted small">{formatCount(writes.length, "write")}</span>}>
      <ol class="card entries receipt">
        {writes.slice(0, limit).map((write) => (
          <WriteEntry key={write.id} write={write} />
        ))}
        {writes.length > limit && (
          <li class="note">
            <button type="button" onClick={() => setLimit(limit * 5)}>
              Show more
            </button>
          </li>
        )}
      </ol>
    </Section>
  );
}
