import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { loadProfiles, request } from "../lib/api.ts";
import { formatAge } from "../lib/format.ts";
import { confirmed } from "../lib/forms.ts";
import { useAction, useLoaded } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { ErrorMessage } from "./widgets.tsx";

export function LoginsPage({ offered }: { offered: string[] }): VNode {
  const [deleted, setDeleted] = useState(0);
  const { value: profiles, error } = useLoaded(loadProfiles, deleted);
  const remove = useAction(async (click: MouseEvent, name: string) => {
    if (!confirmed(click, `Delete the login ${name}? Tasks that name it will be refused.`)) return;
    await request(`profiles/${encodeURIComponent(name)}`, undefined, { method: "DELETE" });
    setDeleted(deleted + 1);
  });
  const use = (name: string): VNode => (
    <a class="button" href={hrefOf("new", name)}>
      New task
    </a>
  );
  return (
    <main class="page">
      <header class="stack">
        <h1>Logins</h1>
        <p class="muted">
          Profiles that a task can start with. To add one, take over a task's browser, sign in and press Save login.
        </p>
      </header>
      <ErrorMessage text={remove.error ?? error} />
      <ul class="card entries" aria-label="Saved logins">
        {profiles?.map(({ name, sites, saved_at }) => (
          <li key={name} class="row">
            <code class="name">{name}</code>
            <span class="grow clip muted">{sites.join(", ") || "No site"}</span>
            {saved_at && <span class="muted small">{formatAge(Date.parse(saved_at), Date.now())}</span>}
            {use(name)}
            <button type="button" class="danger" onClick={(click) => remove.run(click, name)}>
              Delete
            </button>
          </li>
        ))}
        {offered
          .filter((name) => profiles?.every((own) => own.name !== name))
          .map((name) => (
            <li key={name} class="row">
              <code class="name">{name}</code>
              <span class="grow muted">The operator's</span>
              {use(name)}
            </li>
          ))}
        {profiles?.length === 0 && offered.length === 0 && <li class="note muted">No login has been saved.</li>}
      </ul>
    </main>
  );
}
