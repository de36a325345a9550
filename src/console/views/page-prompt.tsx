import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { ScreenFrame, SelectOption } from "../../core/browser.ts";
import { fieldOf } from "../lib/forms.ts";
import type { Send } from "../lib/screen-input.ts";

/** A page's `confirm()`, `prompt()` or leave-page warning. It can be answered only with `send`. */
export function PageDialog({ dialog, send }: { dialog: NonNullable<ScreenFrame["dialog"]>; send?: Send }): VNode {
  const form = useRef<HTMLFormElement>(null);
  const canAnswer = send !== undefined;
  useLayoutEffect(
    () => void (canAnswer && form.current?.querySelector<HTMLElement>("input, .primary")?.focus()),
    [canAnswer],
  );
  const dismiss = (): void => send?.({ type: "dialog", accept: false });
  function accept(event: Event): void {
    event.preventDefault();
    send?.({ type: "dialog", accept: true, text: form.current?.querySelector("input")?.value });
  }
  return (
    <form
      ref={form}
      class="page-prompt card"
      aria-label="The page's dialog"
      onSubmit={accept}
      onKeyDown={({ key }) => key === "Escape" && dismiss()}
    >
      <h2>The page asks</h2>
      <p class="prose">
        {dialog.type === "beforeunload" ? "Leave this page? It has unsaved changes." : dialog.message}
      </p>
      {dialog.type === "prompt" && (
        <input
          aria-label="Answer to the page"
          onFocus={({ currentTarget }) => currentTarget.select()}
          defaultValue={dialog.defaultPrompt}
          readOnly={!canAnswer}
        />
      )}
      {canAnswer ? (
        <div class="row">
          <button type="submit" class="primary">
            OK
          </button>
          <button type="button" onClick={dismiss}>
            Dismiss
          </button>
        </div>
      ) : (
        <p class="muted small">Take over to answer.</p>
      )}
    </form>
  );
}

/** In place of the browser's own prompt for HTTP Basic and Digest. */
export function HttpLoginForm({ url, send }: { url: string; send: Send }): VNode {
  function signIn(event: SubmitEvent): void {
    const address = new URL(url);
    address.username = encodeURIComponent(fieldOf(event, "user"));
    address.password = encodeURIComponent(String(new FormData(event.target as HTMLFormElement).get("password")));
    send({ type: "open", url: address.href });
  }
  return (
    <form class="http-login row" aria-label="HTTP authentication" onSubmit={signIn}>
      <p class="asks">{URL.parse(url)?.host} asks for a login.</p>
      <input name="user" aria-label="User name" placeholder="User name" autocapitalize="off" autocomplete="off" />
      <input name="password" type="password" aria-label="Password" placeholder="Password" autocomplete="off" />
      <button type="submit">Log in to the site</button>
    </form>
  );
}

/** The keyboard stays with the page, where the arrow keys choose too. */
export function PageOptions({ options, send }: { options: SelectOption[]; send: Send }): VNode {
  return (
    <section class="page-prompt card" aria-label="The list's options">
      <h2>Choose an option</h2>
      <div class="options">
        {options.map(({ label, selected, disabled }, index) => (
          <button
            // biome-ignore lint/suspicious/noArrayIndexKey: the index is how an option is chosen
            key={index}
            type="button"
            aria-pressed={selected}
            disabled={disabled}
            onClick={() => send({ type: "choose", index })}
          >
            {label || "(empty)"}
          </button>
        ))}
      </div>
      <button type="button" onClick={() => send({ type: "choose", index: -1 })}>
        Close the list
      </button>
    </section>
  );
}
