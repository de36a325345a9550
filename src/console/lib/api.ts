import { EventSourceParserStream } from "eventsource-parser/stream";
import type { ProfileView } from "../../api/task-api/profiles.ts";

const TOKEN_KEY = "errand-token";

/** Fired on `window` when the server refuses the credentials, whichever request found out. */
export const SIGNED_OUT = "errand-signed-out";

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasToken(): boolean {
  return sessionStorage.getItem(TOKEN_KEY) !== null;
}

/** The token lasts as long as the tab, and is never put in a URL or a cookie. */
export function setToken(token: string | undefined): void {
  if (token) sessionStorage.setItem(TOKEN_KEY, token);
  else sessionStorage.removeItem(TOKEN_KEY);
}

/** A GET, or with a body a POST. Paths are relative to the page. */
export async function request(path: string, body?: object, init: RequestInit = {}): Promise<Response> {
  const headers = new Headers(body && { "content-type": "application/json" });
  if (hasToken()) headers.set("authorization", `Bearer ${sessionStorage.getItem(TOKEN_KEY)}`);
  const response = await fetch(path, {
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    ...init,
    headers,
  }).catch(() => {
    throw new ApiError(0, "The server cannot be reached.");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => undefined);
  const error = new ApiError(response.status, reply?.error?.message ?? `The server answered ${response.status}.`);
  if (response.status === 401) dispatchEvent(new CustomEvent(SIGNED_OUT, { detail: error.message }));
  throw error;
}

export async function call<T>(name: string, body?: object): Promise<T> {
  return (await request(`console/api/${name}`, body)).json();
}

export async function loadProfiles(): Promise<ProfileView[]> {
  return (await request("profiles")).json();
}

/** Reads a stream to its end. It uses fetch because an EventSource cannot send the token. */
export async function readStream<T>(
  name: string,
  body: object,
  signal: AbortSignal,
  onItem: (item: T) => void,
): Promise<void> {
  const response = await request(`console/api/${name}`, body, { signal });
  const events = response.body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
  const reader = events?.getReader();
  for (let next = await reader?.read(); next?.value && !signal.aborted; next = await reader?.read()) {
    const item = JSON.parse(next.value.data);
    if (next.value.event === "error") throw new ApiError(item.error.code, item.error.message);
    onItem(item);
  }
}
