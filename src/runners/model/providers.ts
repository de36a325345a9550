import type { LanguageModelV4, SharedV4ProviderOptions } from "@ai-sdk/provider";
import { ErrandError } from "../../core/error.ts";
import type { Environment } from "../../read-settings.ts";
import type { Settings } from "../../settings.ts";

export interface Model {
  /** As the operator named it. */
  readonly name: string;
  readonly api: LanguageModelV4;
  readonly options: SharedV4ProviderOptions;
  readonly apiKey: string;
  readonly timeoutSecs: number;
  /** Goes false for good when the provider first refuses an image. */
  seesImages: boolean;
}

interface ProviderConfig {
  baseURL: string | undefined;
  apiKey: string;
  fetch: typeof fetch;
}

interface Provider {
  keyVariables: string[];
  urlVariable?: string;
  /** Added to a base URL with no path, which is how the providers' own clients take it. */
  versionPath?: string;
  options?: SharedV4ProviderOptions;
  load(id: string, connection: ProviderConfig): Promise<LanguageModelV4>;
}

const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    urlVariable: "ANTHROPIC_BASE_URL",
    versionPath: "/v1",
    load: async (id, connection) => (await import("@ai-sdk/anthropic")).createAnthropic(connection)(id),
  },
  openai: {
    keyVariables: ["OPENAI_API_KEY"],
    urlVariable: "OPENAI_BASE_URL",
    versionPath: "/v1",
    // Pages are not left on the provider's servers; reasoning then travels encrypted in the conversation.
    options: { openai: { store: false, promptCacheKey: "errand" } },
    load: async (id, connection) => (await import("@ai-sdk/openai")).createOpenAI(connection)(id),
  },
  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    versionPath: "/v1beta",
    load: async (id, connection) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(connection)(id),
  },
  "openai-compatible": {
    // OPENAI_API_KEY is not read: it would hand OpenAI's key to somebody else's server.
    keyVariables: [],
    async load(id, { baseURL, ...connection }) {
      if (!baseURL) {
        throw invalid("An openai-compatible model needs ERRAND_MODEL_BASE_URL, such as http://127.0.0.1:11434/v1.");
      }
      const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
      return createOpenAICompatible({ ...connection, baseURL, name: "compatible", includeUsage: true })(id);
    },
  },
};

function invalid(message: string): ErrandError {
  return new ErrandError("invalid", message);
}

/** Bun would otherwise end any request after about five minutes, whatever its signal says. */
const fetchWithoutTimeout = ((url, init) =>
  fetch(url, { ...init, timeout: false } as BunFetchRequestInit)) as typeof fetch;

/** Loads the one provider that the settings name. Makes no request. */
export async function loadModel(settings: Settings, env: Environment): Promise<Model> {
  const name = settings.model ?? "";
  const [, kind = "", id = ""] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  const provider = Object.hasOwn(PROVIDERS, kind.toLowerCase()) ? PROVIDERS[kind.toLowerCase()] : undefined;
  if (!provider) {
    const forms = Object.keys(PROVIDERS).map((known) => `${known}/NAME`);
    throw invalid(`ERRAND_MODEL is ${JSON.stringify(name)}; it takes one of ${forms.join(", ")}.`);
  }
  const { keyVariables, urlVariable = "", versionPath = "", options = {} } = provider;
  const base = settings.modelBaseUrl ?? (env[urlVariable] || undefined);
  const baseURL = base && URL.parse(base)?.pathname === "/" ? base.replace(/\/?$/, versionPath) : base;
  const apiKey = settings.modelApiKey ?? keyVariables.map((variable) => env[variable]?.trim()).find(Boolean) ?? "";
  if (!apiKey && !baseURL && keyVariables.length > 0) {
    throw invalid(`The model ${name} needs a key: set ERRAND_MODEL_API_KEY or ${keyVariables[0]}.`);
  }
  const api = await provider.load(id, { baseURL, apiKey, fetch: fetchWithoutTimeout });
  return { name, api, options, apiKey, timeoutSecs: settings.modelTimeoutSecs, seesImages: true };
}
