import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { ContextInfo } from "../../core/service.ts";
import { request } from "../lib/api.ts";
import { formatAge, formatCount, shortId } from "../lib/format.ts";
import { confirmed } from "../lib/forms.ts";
import { useAction } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { useContexts } from "../lib/use-contexts.ts";
import { Icon } from "./icon.tsx";
import { LiveView } from "./live-view.tsx";
import { ErrorMessage } from "./widgets.tsx";

const MAX_SHOWN = 200;

function Activity({ context: { busy, waitsForAnswer } }: { context: ContextInfo }): VNode {
  if (waitsForAnswer) return <span class="badge waiting">Waits for an answer</span>;
  return <span class={`badge ${busy ? "active" : "neutral"}`}>{busy ? "Busy" : "Idle"}</span>;
}

/** Every open context, including those that only direct tool calls have used and so have no task. */
export function ContextsPage({ watchedId }: { watchedId?: string }): VNode {
  const [ended, setEnded] = useState(0);
  const { value: contexts, error } = useContexts(ended);
  const end = useAction(async (click: MouseEvent, { contextId, busy }: ContextInfo) => {
    const loss = busy ? "The work in it is canceled" : "Its pages close, and a login that was not saved is lost";
    if (!confirmed(click, `End the context ${shortId(contextId)}? ${loss}.`)) return;
    await request("session/close", { context_id: contextId });
    setEnded(ended + 1);
  });
  const shown = contexts?.toSorted((a, b) => b.lastUsedAt - a.lastUsedAt).slice(0, MAX_SHOWN) ?? [];
  const watched = contexts?.find(({ contextId }) => contextId === watchedId);

  return (
    <main class="page">
      <header class="stack">
        <h1>Contexts</h1>
        <p class="muted">
          Each has its own cookies, pages and conversation, until it is ended or has been idle too long.
        </p>
      </header>
      <ErrorMessage text={end.error ?? error} />
      {watched && <LiveView key={watched.contextId} contextId={watched.contextId} />}
      <ul class="card entries" aria-label="Open contexts">
        {shown.map((context) => (
          <li key={context.contextId} class="row">
            <Activity context={context} />
            <code class="clip" title={context.contextId}>
              {shortId(context.contextId)}
            </code>
            <span class="grow">
              {context.task && (
                <a class="context-task clip" href={hrefOf("task", context.task.id)}>
                  {context.task.title}
                </a>
              )}
              <span class="context-page clip muted">{context.url ?? "No page"}</span>
            </span>
            <span class="muted small">{formatAge(context.lastUsedAt, Date.now())}</span>
            {context.url && (
              <a class="button" href={hrefOf("contexts", context === watched ? undefined : context.contextId)}>
                <Icon name="screen" />
                {context === watched ? "Hide" : "Watch"}
              </a>
            )}
            <button type="button" class="danger" onClick={(click) => end.run(click, context)}>
              End
            </button>
          </li>
        ))}
        {contexts?.length === 0 && <li class="note muted">No context is open. Sending a task opens one.</li>}
        {contexts && contexts.length > MAX_SHOWN && (
          <li class="note muted">
            The {MAX_SHOWN} last used of {formatCount(contexts.length, "context")}.
          </li>
        )}
      </ul>
    </main>
  );
}
