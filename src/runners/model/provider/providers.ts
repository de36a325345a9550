import { invalid } from "../../../core/error.ts";
import { loadAzure, loadBedrock, loadVertex } from "./clouds.ts";
import { type Hint, isClaude, type Provider, type ProviderSettings } from "./provider.ts";

/** Anthropic's, Google's and Ollama's own clients put the version after whatever path they are given. */
const versioned = (version: string) => (path: string) => (/\/v\d\w*$/.test(path) ? path : path + version);
const pathOr = (usual: string) => (path: string) => path || usual;
const always = (): boolean => true;

const BEFORE_GPT_5_6 = /^(ft:)?(gpt-[34]|gpt-5(\.[0-5])?(-|$)|chatgpt|o\d)/;

/** Pages are not left on the provider's servers; reasoning then travels encrypted in the conversation. */
const RESPONSES_API: Pick<Provider, "options" | "hints"> = {
  options: (promptCacheKey, reasoning) => ({
    store: false,
    promptCacheKey,
    // With any reasoning effort the package would ask for a summary, which only verified organizations may have.
    reasoningSummary: null,
    ...(reasoning && reasoning !== "none" && { forceReasoning: true }),
  }),
  hints: (id) => [
    // From GPT-5.6 on, a prefix is cached only up to a breakpoint, and the automatic one is at the last message.
    !BEFORE_GPT_5_6.test(id) && { refusal: /breakpoint/i, cacheMarks: "system" },
    // The package asks for it only for the ids that it knows, and an alias or a deployment may be any model.
    !/^(ft:)?(gpt-[34]|chatgpt)/.test(id) && {
      refusal: /encrypted.content|\binclude\b/i,
      options: { include: ["reasoning.encrypted_content"] },
    },
  ],
};

/** Claude caches only up to a mark. */
const CLAUDE_CACHE: Hint = { refusal: /cache_control|cachePoint|prompt caching/i, cacheMarks: "all" };
const cacheIfClaude = (id: string): (Hint | false)[] => [isClaude(id) && CLAUDE_CACHE];
/** Where the default is a few thousand tokens, which reasoning alone can use up. */
const LONG_OUTPUT: Hint = { refusal: /max(imum)?.?tokens/i, maxOutputTokens: 32_000 };
/** These want `reasoning_content` on every assistant turn, also on those that had none. */
const ALWAYS_REASONING: Hint = { refusal: /reasoning_content/i, options: { alwaysReasoning: true } };

async function loadCompatible(id: string, name: string, settings: ProviderSettings): ReturnType<Provider["load"]> {
  const { baseURL } = settings;
  if (!baseURL) {
    throw invalid("An openai-compatible model needs ERRAND_MODEL_BASE_URL, such as http://127.0.0.1:8000/v1.");
  }
  return (await import("./compatible.ts")).compatibleModel(id, name, { ...settings, baseURL });
}

/** Each package is loaded only when its provider is named. */
export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    keyVariables: ["ANTHROPIC_API_KEY"],
    defaultUrl: (env) => env.ANTHROPIC_BASE_URL,
    basePath: versioned("/v1"),
    namespace: "anthropic",
    // The package knows the output limit of a Claude model.
    hints: (id) => [CLAUDE_CACHE, !id.includes("claude-") && LONG_OUTPUT],
    load: async (id, settings) => (await import("@ai-sdk/anthropic")).createAnthropic(settings)(id),
  },
  openai: {
    ...RESPONSES_API,
    keyVariables: ["OPENAI_API_KEY"],
    defaultUrl: (env) => env.OPENAI_BASE_URL,
    basePath: pathOr("/v1"),
    namespace: "openai",
    load: async (id, settings) => (await import("@ai-sdk/openai")).createOpenAI(settings)(id),
  },
  google: {
    keyVariables: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    basePath: versioned("/v1beta"),
    namespace: "google",
    load: async (id, settings) => (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(id),
  },
  openrouter: {
    keyVariables: ["OPENROUTER_API_KEY"],
    basePath: pathOr("/api/v1"),
    namespace: "openrouter",
    options: (_, effort) => (effort ? { reasoning: { effort } } : {}),
    hints: cacheIfClaude,
    needsRawFinishReason: true,
    alternatesRoles: always,
    truncates: true,
    load: async (id, settings) => (await import("@openrouter/ai-sdk-provider")).createOpenRouter(settings).chat(id),
  },
  ollama: {
    keyVariables: ["OLLAMA_API_KEY"],
    keyIsOptional: true,
    defaultUrl({ OLLAMA_HOST }) {
      const host = OLLAMA_HOST?.trim() || "127.0.0.1";
      if (host.includes("://")) return host;
      return `http://${host.replace(/^(0\.0\.0\.0|\[::\]|(?=:))/, "127.0.0.1")}${/:\d+/.test(host) ? "" : ":11434"}`;
    },
    basePath: (path) => versioned("/v1")(path.replace(/\/api$/, "")),
    namespace: "ollama",
    alternatesRoles: always,
    truncates: true,
    load: (id, settings) => loadCompatible(id, "ollama", settings),
  },
  groq: {
    keyVariables: ["GROQ_API_KEY"],
    basePath: pathOr("/openai/v1"),
    namespace: "groq",
    load: async (id, settings) => (await import("@ai-sdk/groq")).createGroq(settings)(id),
  },
  mistral: {
    keyVariables: ["MISTRAL_API_KEY"],
    basePath: pathOr("/v1"),
    namespace: "mistral",
    options: (promptCacheKey) => ({ promptCacheKey }),
    alternatesRoles: always,
    load: async (id, settings) => (await import("@ai-sdk/mistral")).createMistral(settings)(id),
  },
  deepseek: {
    keyVariables: ["DEEPSEEK_API_KEY"],
    namespace: "deepseek",
    options: () => ({ alwaysReasoning: true }),
    async load(id, settings) {
      // For these older names the package leaves out earlier reasoning, which the API requires of tool calls.
      if (!/^deepseek-(chat|reasoner)/.test(id)) return (await import("@ai-sdk/deepseek")).createDeepSeek(settings)(id);
      return loadCompatible(id, "deepseek", { ...settings, baseURL: settings.baseURL ?? "https://api.deepseek.com" });
    },
  },
  azure: {
    ...RESPONSES_API,
    keyVariables: ["AZURE_OPENAI_API_KEY", "AZURE_API_KEY"],
    defaultUrl: ({ AZURE_OPENAI_ENDPOINT: endpoint, AZURE_RESOURCE_NAME: name }) =>
      endpoint || (name && `https://${name}.openai.azure.com`),
    basePath: pathOr("/openai"),
    namespace: "openai",
    load: loadAzure,
  },
  bedrock: {
    keyVariables: ["AWS_BEARER_TOKEN_BEDROCK"],
    keyIsOptional: true,
    namespace: "amazonBedrock",
    // An application inference profile's ARN does not say which model it stands for.
    hints: (id) => (isClaude(id) || id.includes(":application-inference-profile/") ? [CLAUDE_CACHE, LONG_OUTPUT] : []),
    alternatesRoles: (id) => !isClaude(id),
    load: loadBedrock,
  },
  vertex: {
    keyVariables: ["GOOGLE_VERTEX_API_KEY"],
    keyIsOptional: true,
    namespace: "vertex",
    hints: cacheIfClaude,
    load: loadVertex,
  },
  "openai-compatible": {
    // OPENAI_API_KEY is not read: it would hand OpenAI's key to somebody else's server.
    keyVariables: [],
    keyIsOptional: true,
    namespace: "compatible",
    hints: (id) => [
      isClaude(id) && { ...CLAUDE_CACHE, options: { cacheMarks: true } },
      /deepseek|kimi/i.test(id) && ALWAYS_REASONING,
    ],
    alternatesRoles: always,
    truncates: true,
    load: (id, settings) => loadCompatible(id, "compatible", settings),
  },
};
