import { useOnEvent } from "./hooks.ts";

export interface Route {
  page: "tasks" | "new" | "task" | "contexts" | "flows" | "logins" | "agent";
  /** Of the task, the context or the flow; for a new task, the name of its profile. */
  id?: string;
}

const PAGES: readonly string[] = ["new", "task", "contexts", "flows", "logins", "agent"];

/** Routes live in the fragment, so that the server has one page to serve. */
export function hrefOf(page: Route["page"], id?: string): string {
  return `#${page}${id === undefined ? "" : `?${new URLSearchParams({ id })}`}`;
}

const readHash = (): string => location.hash;

export function useRoute(): Route {
  const [page = "", query] = useOnEvent(window, "hashchange", readHash).slice(1).split("?");
  const id = new URLSearchParams(query).get("id") ?? undefined;
  return PAGES.includes(page) ? { page: page as Route["page"], id } : { page: "tasks" };
}
