import type { VNode } from "preact";
import { LIMITS } from "../../core/limits.ts";
import type { TaskQuery } from "../../core/store.ts";
import type { TaskState } from "../../core/task.ts";
import { hrefOf } from "../lib/route.ts";
import { Icon } from "./icon.tsx";

const STATE_FILTERS: Record<string, TaskState[] | undefined> = {
  All: undefined,
  Active: ["queued", "running"],
  Waiting: ["input-required", "auth-required"],
  Done: ["succeeded"],
  Failed: ["failed", "rejected"],
  Canceled: ["canceled"],
};

export const NO_FILTERS = { search: "", state: "All", from: "", to: "" };
type Filters = typeof NO_FILTERS;

/** Days are those of the operator's time zone. */
export function queryOf({ search, state, from, to }: Filters): Partial<TaskQuery> {
  return {
    search: search.trim() || undefined,
    states: STATE_FILTERS[state],
    updatedSince: Date.parse(`${from}T00:00`) || undefined,
    updatedUntil: Date.parse(`${to}T23:59:59.999`) || undefined,
  };
}

export function TaskFilters({ filters, onChange }: { filters: Filters; onChange(filters: Filters): void }): VNode {
  const field = (name: keyof Filters) => ({
    value: filters[name],
    onInput: (event: Event) => onChange({ ...filters, [name]: (event.currentTarget as HTMLInputElement).value }),
  });
  return (
    <>
      <div class="row">
        <input
          type="search"
          aria-label="Search tasks"
          placeholder="Search words or an id"
          maxLength={LIMITS.searchChars}
          {...field("search")}
        />
        <a class="button primary" href={hrefOf("new")}>
          <Icon name="plus" />
          New
        </a>
      </div>
      <div class="segments">
        {Object.keys(STATE_FILTERS).map((state) => (
          <button
            key={state}
            type="button"
            aria-pressed={state === filters.state}
            onClick={() => onChange({ ...filters, state })}
          >
            {state}
          </button>
        ))}
      </div>
      <div class="row dates muted small">
        <input type="date" aria-label="From" title="From" {...field("from")} />
        <span>to</span>
        <input type="date" aria-label="To" title="To" {...field("to")} />
      </div>
    </>
  );
}
