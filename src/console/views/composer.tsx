import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { SendBody } from "../../api/console/requests.ts";
import { call } from "../lib/api.ts";
import { useAction } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { ErrorMessage } from "./widgets.tsx";

interface ComposerProps {
  label: string;
  placeholder: string;
  action: string;
  /** The context to follow up in, the task to answer, or a new task's options. */
  to?: Partial<Omit<typeof SendBody.static, "rows">>;
  /** The task runs once for each row of this file. */
  rows?: File;
  initialText?: string;
  /** The field takes the focus whenever this changes. */
  focusOn?: string;
}

/** `randomUUID` is missing on a page that comes from another host over plain HTTP. */
const randomId = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

function base64Of(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const onload = (): void => resolve(String(reader.result).split(",")[1] ?? "");
    const reader = Object.assign(new FileReader(), { onload, onerror: () => reject(reader.error) });
    reader.readAsDataURL(file);
  });
}

/** Sends a message, and goes to the task that it makes or answers. */
export function Composer({ label, placeholder, action, to, rows, initialText = "", focusOn }: ComposerProps): VNode {
  const [text, setText] = useState(initialText);
  const [messageId, setMessageId] = useState(randomId);
  const field = useRef<HTMLTextAreaElement>(null);
  const send = useAction(async () => {
    const file = rows && { name: rows.name, base64: await base64Of(rows) };
    const { id } = await call<{ id: string }>("send", { text, messageId, rows: file, ...to });
    setText("");
    setMessageId(randomId());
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
