import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Overview } from "../../api/console/wire.ts";
import { call, SIGNED_OUT } from "../lib/api.ts";
import { useLoaded } from "../lib/hooks.ts";
import { useRoute } from "../lib/route.ts";
import { AgentPage } from "./agent-page.tsx";
import { ContextsPage } from "./contexts-page.tsx";
import { FlowPage, FlowsPage } from "./flows-page.tsx";
import { LoginsPage } from "./logins-page.tsx";
import { NewTask } from "./new-task.tsx";
import { SignIn } from "./sign-in.tsx";
import { NO_FILTERS } from "./task-filters.tsx";
import { TaskList } from "./task-list.tsx";
import { TaskPage } from "./task-page.tsx";
import { TopBar } from "./top-bar.tsx";
import { ErrorMessage } from "./widgets.tsx";

function Pages({ overview }: { overview: Overview }): VNode {
  const { page, id } = useRoute();
  const [contextId, setContextId] = useState<string>();
  // Here, so that a search outlasts a visit to another page.
  const [filters, setFilters] = useState(NO_FILTERS);
  const taskId = page === "task" ? id : undefined;
  return (
    <>
      <TopBar name={overview.name} page={page} />
      {page === "agent" ? (
        <AgentPage />
      ) : page === "flows" ? (
        id ? (
          <FlowPage key={id} name={id} />
        ) : (
          <FlowsPage />
        )
      ) : page === "logins" ? (
        <LoginsPage offered={overview.offeredProfiles} />
      ) : page === "contexts" ? (
        <ContextsPage watchedId={id} />
      ) : (
        <div class="split" data-shows={page === "tasks" ? "list" : "detail"}>
          <TaskList
            filters={filters}
            setFilters={setFilters}
            selectedId={taskId}
            contextId={contextId}
            onClearContext={() => setContextId(undefined)}
          />
          {taskId ? (
            <TaskPage key={taskId} id={taskId} hasBrowser={overview.mode !== "tools"} onListContext={setContextId} />
          ) : (
            <NewTask key={id} overview={overview} page={page} profile={id} />
          )}
        </div>
      )}
    </>
  );
}

export function App(): VNode {
  const [authError, setAuthError] = useState<string>();
  const [signIns, setSignIns] = useState(0);
  const { value: overview, error } = useLoaded(async () => {
    const loaded = await call<Overview>("overview");
    setAuthError(undefined);
    document.title = loaded.name;
    return loaded;
  }, signIns);

  useEffect(() => {
    const signOut = (event: Event): void => setAuthError((event as CustomEvent<string>).detail);
    addEventListener(SIGNED_OUT, signOut);
    return () => removeEventListener(SIGNED_OUT, signOut);
  }, []);

  if (authError) return <SignIn authError={error ?? authError} onToken={() => setSignIns(signIns + 1)} />;
  if (overview) return <Pages overview={overview} />;
  return (
    <main class="centered">
      <ErrorMessage text={error} />
    </main>
  );
}
