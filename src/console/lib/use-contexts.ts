import type { ContextInfo } from "../../core/service.ts";
import { call } from "./api.ts";
import { type Loaded, useLoaded, useNow, useVisible } from "./hooks.ts";

const REFRESH_MS = 2000;

/** The caller's open contexts: read every few seconds while the tab is visible, and when `version` changes. */
export function useContexts(version: unknown): Loaded<ContextInfo[]> {
  const now = useNow(useVisible() ? REFRESH_MS : undefined);
  return useLoaded(() => call<ContextInfo[]>("contexts"), `${Math.floor(now / REFRESH_MS)} ${version}`);
}
