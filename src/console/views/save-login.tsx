import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { call, loadProfiles } from "../lib/api.ts";
import { fieldOf } from "../lib/forms.ts";
import { useAction } from "../lib/hooks.ts";
import { ErrorMessage } from "./widgets.tsx";

export function SaveLogin({ contextId }: { contextId: string }): VNode {
  const [saved, setSaved] = useState<{ name: string; omitted: string[] }>();
  const save = useAction(async (name: string) => {
    setSaved(undefined);
    const exists = (await loadProfiles()).some((profile) => profile.name === name);
    const warning = `A login named ${name} exists. Replace it with this browser's? If this one is signed out, that login is lost.`;
    if (exists && !confirm(warning)) return;
    setSaved({ name, ...(await call<{ omitted: string[] }>("save-profile", { contextId, name })) });
  });
  return (
    <form class="save-profile stack" onSubmit={(event) => save.run(fieldOf(event, "name"))}>
      <div class="row">
        <input name="name" required aria-label="Profile name" placeholder="Profile name" autocomplete="off" />
        <button type="submit" disabled={save.busy}>
          Save login
        </button>
      </div>
      <ErrorMessage text={save.error} />
      {saved && (
        <p class="muted small" role="status">
          {saved.omitted.length > 0 ? `Saved in part, so it may not sign you in. ${saved.omitted.join(" ")}` : "Saved."}{" "}
          A task starts with this login when it names the profile <code>{saved.name}</code>.
        </p>
      )}
    </form>
  );
}
