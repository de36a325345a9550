import type { VNode } from "preact";
import { hasToken, setToken } from "../lib/api.ts";
import { hrefOf, type Route } from "../lib/route.ts";
import { toggleTheme } from "../lib/theme.ts";
import { Icon } from "./icon.tsx";

const TABS = { tasks: "Tasks", contexts: "Contexts", flows: "Flows", logins: "Logins", agent: "Agent" } as const;

function signOut(): void {
  setToken(undefined);
  location.reload();
}

export function TopBar({ name, page }: { name: string; page: Route["page"] }): VNode {
  const current = page in TABS ? page : "tasks";
  return (
    <header class="top-bar row">
      <img src="console/assets/icon.svg" alt="" width="24" height="24" />
      <strong class="clip">{name}</strong>
      <nav aria-label="Pages">
        {Object.entries(TABS).map(([tab, label]) => (
          <a key={tab} href={hrefOf(tab as Route["page"])} aria-current={tab === current ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <button type="button" class="quiet" onClick={toggleTheme} aria-label="Switch theme" title="Switch theme">
        <Icon name="theme" />
      </button>
      {hasToken() && (
        <button type="button" class="quiet" onClick={signOut}>
          Sign out
        </button>
      )}
    </header>
  );
}
