import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ScreenFrame } from "../../core/browser.ts";
import { call } from "../lib/api.ts";
import { useAction, useStream, useVisible } from "../lib/hooks.ts";
import { commandSender } from "../lib/screen-input.ts";
import { Icon } from "./icon.tsx";
import { InputLayer } from "./input-layer.tsx";
import { ErrorMessage } from "./widgets.tsx";

function fieldOf(event: Event, name: string): string {
  event.preventDefault();
  return String(new FormData(event.currentTarget as HTMLFormElement).get(name)).trim();
}

function SaveProfile({ contextId }: { contextId: string }): VNode {
  const [savedAs, setSavedAs] = useState<string>();
  const save = useAction(async (name: string) => {
    setSavedAs(undefined);
    await call("save-profile", { contextId, name });
    setSavedAs(name);
  });
  return (
    <form class="save-profile" onSubmit={(event) => save.run(fieldOf(event, "name"))}>
      <div class="row">
        <input name="name" required aria-label="Profile name" placeholder="Profile name" autocomplete="off" />
        <button type="submit" disabled={save.busy}>
          Save login
        </button>
      </div>
      <ErrorMessage text={save.error} />
      {savedAs && (
        <p class="muted small" role="status">
          Saved. A task starts with this login when it names the profile <code>{savedAs}</code>.
        </p>
      )}
    </form>
  );
}

export function LiveView({ contextId }: { contextId: string }): VNode {
  const [frame, setFrame] = useState<ScreenFrame>();
  const [inputError, setInputError] = useState<string>();
  const send = useMemo(() => commandSender(contextId, setInputError), [contextId]);
  const takenOver = frame?.takenOver ?? false;
  // The server hands back when the stream ends, and someone who has taken over may well look in another tab for a code.
  const active = useVisible() || takenOver;
  const streamError = useStream(
    "watch-screen",
    { contextId },
    { onItem: setFrame, onLost: () => setFrame(undefined), active },
  );

  return (
    <section class="live-view card" aria-label="Live view" data-taken-over={takenOver}>
      <form class="address row" onSubmit={(event) => send({ type: "open", url: fieldOf(event, "url") })}>
        {frame && <span class={`badge ${takenOver ? "waiting" : "good"}`}>{takenOver ? "Taken over" : "Live"}</span>}
        <input key={frame?.url} name="url" aria-label="Address" defaultValue={frame?.url} readOnly={!takenOver} />
        <button
          type="button"
          class={takenOver ? "primary" : ""}
          disabled={streamError !== undefined}
          onClick={() => send({ type: takenOver ? "release" : "take" })}
        >
          <Icon name={takenOver ? "reply" : "pointer"} />
          {takenOver ? "Hand back" : "Take over"}
        </button>
      </form>
      <div class="screen">
        {frame ? (
          <img src={`data:image/jpeg;base64,${frame.jpegBase64}`} alt="The page that the browser shows now" />
        ) : (
          <p class="muted">
            {streamError ?? "No picture yet. If the page was closed to save memory, taking over opens it again."}
          </p>
        )}
        {frame && takenOver && <InputLayer frame={frame} send={send} />}
      </div>
      <div class="below">
        <ErrorMessage text={inputError} />
        {takenOver && (
          <p class="muted small">
            The task's browser steps wait until you hand back. <kbd>Esc</kbd> moves the keyboard out of the page.
          </p>
        )}
        <SaveProfile contextId={contextId} />
      </div>
    </section>
  );
}
