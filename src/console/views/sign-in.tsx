import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { hasToken, setToken } from "../lib/api.ts";
import { ErrorMessage } from "./widgets.tsx";

export function SignIn({ authError, onToken }: { authError: string; onToken(): void }): VNode {
  const [typed, setTyped] = useState("");
  function submit(event: Event): void {
    event.preventDefault();
    setToken(typed.trim());
    onToken();
  }
  return (
    <main class="centered">
      <form class="card sign-in stack" onSubmit={submit}>
        <img src="console/assets/icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to the console</h1>
        <label for="token">Bearer token</label>
        <input
          id="token"
          type="password"
          autocomplete="current-password"
          required
          pattern="\s*[ -~]+\s*"
          title="A token has only ASCII characters."
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        {hasToken() ? <ErrorMessage text={authError} /> : <p class="muted small">{authError}</p>}
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
