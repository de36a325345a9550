import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call } from "../lib/api.ts";
import { useAction } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { ErrorMessage } from "./widgets.tsx";

interface ComposerProps {
  label: string;
  placeholder: string;
  action: string;
  /** The context to follow up in, the task to answer, or a new task's options. */
  to?: { contextId?: string; taskId?: string; questionId?: string; profile?: string; trace?: "steps" };
  initialText?: string;
  /** The field takes the focus whenever this changes. */
  focusOn?: string;
}

/** Sends a message, and goes to the task that it makes or answers. */
export function Composer({ label, placeholder, action, to, initialText = "", focusOn }: ComposerProps): VNode {
  const [text, setText] = useState(initialText);
  const field = useRef<HTMLTextAreaElement>(null);
  const send = useAction(async () => {
    const { id } = await call<{ id: string }>("send", { text, ...to });
    setText("");
    location.hash = hrefOf("task", id);
  });
  const ready = text.trim() !== "" && !send.busy;

  useLayoutEffect(() => {
    if (focusOn) field.current?.focus();
  }, [focusOn]);

  function submit(event: Event): void {
    event.preventDefault();
    if (ready) send.run();
  }

  return (
    <form onSubmit={submit}>
      <div class="composer">
        <textarea
          ref={field}
          rows={1}
          aria-label={label}
          placeholder={placeholder}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && submit(event)}
        />
        <button type="submit" class="primary" disabled={!ready}>
          {action}
        </button>
      </div>
      <ErrorMessage text={send.error} />
    </form>
  );
}
