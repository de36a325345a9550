import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { StoredFlow } from "../../core/flow.ts";
import { request } from "../lib/api.ts";
import { confirmed, fieldOf } from "../lib/forms.ts";
import { useAction, useLoaded } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { ErrorMessage } from "./widgets.tsx";

const load = async <T,>(path: string): Promise<T> => (await request(path)).json();

export function FlowsPage(): VNode {
  const { value: flows, error } = useLoaded(() => load<StoredFlow[]>("flows"));
  return (
    <main class="page">
      <header class="stack">
        <h1>Flows</h1>
        <p class="muted">
          Jobs that run again with no model call. To add one, open a task that succeeded and press Save flow.
        </p>
      </header>
      <ErrorMessage text={error} />
      <ul class="card entries" aria-label="Flows">
        {flows?.map(({ name, version, task }) => (
          <li key={name} class="row">
            <a href={hrefOf("flows", name)}>
              <code class="name">{name}</code>
            </a>
            <span class="grow clip muted">{task}</span>
            <span class="muted small">Version {version}</span>
          </li>
        ))}
        {flows?.length === 0 && <li class="note muted">No flow has been saved.</li>}
      </ul>
    </main>
  );
}

export function FlowPage({ name }: { name: string }): VNode {
  const path = `flows/${encodeURIComponent(name)}`;
  const [saves, setSaves] = useState(0);
  const { value: flow, error } = useLoaded(() => load<StoredFlow>(path), saves);
  const run = useAction(async (event: Event) => {
    event.preventDefault();
    const args = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    location.hash = hrefOf("task", (await (await request("tasks", { tool: name, args })).json()).id);
  });
  const save = useAction(async (json: string) => {
    await request(path, JSON.parse(json), { method: "PUT" });
    setSaves(saves + 1);
  });
  const remove = useAction(async (click: MouseEvent) => {
    if (!confirmed(click, `Delete the flow ${name}, with all its versions?`)) return;
    await request(path, undefined, { method: "DELETE" });
    location.hash = hrefOf("flows");
  });
  const json = JSON.stringify({ task: flow?.task, description: flow?.description, steps: flow?.steps }, null, 2);
  return (
    <main class="page">
      <header class="stack">
        <h1>{name}</h1>
        <p class="muted">{flow && `Version ${flow.version}: ${flow.task}`}</p>
      </header>
      <ErrorMessage text={run.error ?? save.error ?? remove.error ?? error} />
      <form class="row options" onSubmit={run.run}>
        {flow?.parameters.map((parameter) => (
          <input key={parameter} name={parameter} aria-label={parameter} placeholder={parameter} autocomplete="off" />
        ))}
        <button type="submit" disabled={!flow || run.busy}>
          Run
        </button>
      </form>
      <form class="stack" onSubmit={(event) => save.run(fieldOf(event, "json"))}>
        <textarea key={json} name="json" class="code" aria-label="Flow as JSON" rows={24} defaultValue={json} />
        <div class="row">
          <button type="submit" disabled={!flow || save.busy}>
            Save as next version
          </button>
          <button type="button" class="danger" onClick={remove.run}>
            Delete
          </button>
        </div>
      </form>
    </main>
  );
}

export function SaveFlow({ taskId }: { taskId: string }): VNode {
  const save = useAction(async () => {
    const name = prompt("Name the flow, such as shop.order. A flow with that name gets a new version.")?.trim();
    if (!name) return;
    await request("flows", { name, task_id: taskId });
    location.hash = hrefOf("flows", name);
  });
  return (
    <>
      <button type="button" disabled={save.busy} onClick={() => save.run()}>
        Save flow
      </button>
      <ErrorMessage text={save.error} />
    </>
  );
}
