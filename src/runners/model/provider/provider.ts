import type { JSONObject, LanguageModelV4 } from "@ai-sdk/provider";
import type { Environment } from "../../../read-settings.ts";

export type ModelApi = Pick<LanguageModelV4, "doStream">;

/** What an AI SDK package is created with. */
export interface ProviderSettings {
  baseURL: string | undefined;
  apiKey: string;
  fetch: typeof fetch;
}

/** What helps most models of a kind, and is dropped for the rest of a task if the server refuses it. */
export interface Hint {
  /** Matches the words of such a refusal. */
  refusal: RegExp;
  maxOutputTokens?: number;
  options?: JSONObject;
  /** Cache marks go on the system prompt, and with `all` on the last message too. */
  cacheMarks?: "system" | "all";
}

export interface Provider {
  /** The first that is set gives the key. */
  keyVariables: string[];
  keyIsOptional?: boolean;
  defaultUrl?(env: Environment): string | undefined;
  /** The path that requests go below, given the base URL's path without its last slash. */
  basePath?(path: string): string;
  /** The key under which its package reads the provider's own options. */
  namespace: string;
  /** `cacheKey` is the same for requests that start alike. */
  options?(cacheKey: string, reasoning: string | undefined): JSONObject;
  hints?(id: string): (Hint | false)[];
  /** Chat templates behind it refuse a user message that follows a tool's. */
  alternatesRoles?(id: string): boolean;
  /** Its package reports a stream that stops after a call as complete, so only the server's own reason shows the end. */
  needsRawFinishReason?: boolean;
  /** It may drop the start of a prompt that is too long, and answer as though all were well. */
  truncates?: boolean;
  load(id: string, settings: ProviderSettings, env: Environment, query: URLSearchParams): Promise<ModelApi>;
}

export function isClaude(id: string): boolean {
  return /claude|anthropic/i.test(id);
}
