import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ScreenFrame } from "../../core/browser.ts";
import { fieldOf } from "../lib/forms.ts";
import { useStream, useVisible } from "../lib/hooks.ts";
import { commandSender, type Send } from "../lib/screen-input.ts";
import { Icon } from "./icon.tsx";
import { InputLayer } from "./input-layer.tsx";
import { HttpLoginForm, PageDialog, PageOptions } from "./page-prompt.tsx";
import { SaveLogin } from "./save-login.tsx";
import { ErrorMessage } from "./widgets.tsx";

function TabStrip({ frame: { tabs, takenOver }, send }: { frame: ScreenFrame; send: Send }): VNode {
  return (
    <ul class="tabs" aria-label="Tabs">
      {tabs.map(({ id, url, current }, index) => (
        <li key={id} aria-current={current}>
          <button
            type="button"
            class="quiet"
            title={url}
            disabled={!takenOver}
            onClick={() => send({ type: "select-tab", id })}
          >
            <span class="clip">{url.replace(/^https?:\/\//, "")}</span>
          </button>
          {takenOver && (
            <button
              type="button"
              class="quiet"
              aria-label={`Close tab ${index + 1}`}
              onClick={(click) => click.detail <= 1 && send({ type: "close-tab", id })}
            >
              <Icon name="cross" />
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

export function LiveView({ contextId }: { contextId: string }): VNode {
  const [frame, setFrame] = useState<ScreenFrame>();
  const [inputError, setInputError] = useState<string>();
  const [zoomed, setZoomed] = useState(false);
  const [drags, setDrags] = useState(false);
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
      {frame && frame.tabs.length > 1 && <TabStrip frame={frame} send={send} />}
      <form class="address row" onSubmit={(event) => send({ type: "open", url: fieldOf(event, "url") })}>
        {frame && <span class={`badge ${takenOver ? "waiting" : "good"}`}>{takenOver ? "Taken over" : "Live"}</span>}
        <input
          key={frame?.url}
          name="url"
          aria-label="Address"
          autocapitalize="off"
          inputMode="url"
          spellcheck={false}
          onFocus={({ currentTarget }) => currentTarget.select()}
          defaultValue={frame?.url}
          readOnly={!takenOver}
        />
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
      {frame && takenOver && (
        <div class="tools row">
          <strong class="host">{URL.parse(frame.url)?.host}</strong>
          <button type="button" aria-label="Back" title="Back" onClick={() => send({ type: "back" })}>
            <Icon name="back" />
          </button>
          <button type="button" aria-label="Reload" title="Reload" onClick={() => send({ type: "reload" })}>
            <Icon name="repeat" />
          </button>
          <button type="button" aria-pressed={zoomed} onClick={() => setZoomed(!zoomed)}>
            Zoom
          </button>
          <button type="button" class="for-touch" aria-pressed={drags} onClick={() => setDrags(!drags)}>
            Drag
          </button>
        </div>
      )}
      {takenOver && frame?.needsHttpLogin && <HttpLoginForm url={frame.url} send={send} />}
      <div class="screen">
        {frame?.jpegBase64 ? (
          <div class="viewport">
            <div class="picture" style={{ minWidth: zoomed && takenOver ? `${frame.width}px` : 0 }}>
              <img src={`data:image/jpeg;base64,${frame.jpegBase64}`} alt="The page that the browser shows now" />
              {takenOver && !frame.dialog && <InputLayer frame={frame} send={send} drags={drags} />}
            </div>
          </div>
        ) : (
          <p class="muted">
            {streamError ??
              (frame
                ? ""
                : "No page is open. Take over to open one, or to bring back one that was closed to save memory.")}
          </p>
        )}
        {frame?.dialog && (
          <PageDialog key={frame.dialog.message} dialog={frame.dialog} send={takenOver ? send : undefined} />
        )}
        {frame?.options && <PageOptions options={frame.options} send={send} />}
      </div>
      <div class="below stack">
        <ErrorMessage text={inputError} />
        {frame?.alert && (
          <p class="page-alert prose" role="status">
            The page said: {frame.alert}
          </p>
        )}
        {takenOver && (
          <p class="muted small">
            The task's browser steps wait until you hand back. <kbd>Esc</kbd> moves the keyboard out of the page.
          </p>
        )}
        <SaveLogin contextId={contextId} />
      </div>
    </section>
  );
}
