import type { JSONObject, LanguageModelV4CallOptions } from "@ai-sdk/provider";
import { Type } from "@sinclair/typebox";
import { invalid } from "../../../core/error.ts";
import { isObject } from "../../../core/json.ts";
import { oneOf, schemaMismatch } from "../../../core/schema.ts";
import type { Environment } from "../../../read-settings.ts";
import type { Settings } from "../../../settings.ts";
import { providerFetch } from "./fetch.ts";
import type { ModelApi, Provider } from "./provider.ts";
import { PROVIDERS } from "./providers.ts";

/** The options that every package takes under the same name. */
const CommonOptions = Type.Partial(
  Type.Object({
    temperature: Type.Number({ minimum: 0 }),
    topP: Type.Number(),
    topK: Type.Number(),
    seed: Type.Integer(),
    maxOutputTokens: Type.Integer({ minimum: 1 }),
    reasoning: oneOf(["none", "minimal", "low", "medium", "high", "xhigh", "max"]),
  }),
);

/** A base URL that was copied with its endpoint is exact: no version is added to it. */
const ENDPOINT = /\/(chat\/completions|responses|messages|models)$/;

/** The operator's model. Nothing in it changes, so no task's failure reaches another. */
export interface Model {
  /** As the operator named it. */
  readonly name: string;
  readonly id: string;
  readonly provider: Provider;
  readonly api: ModelApi;
  readonly commonOptions: Pick<LanguageModelV4CallOptions, keyof typeof CommonOptions.properties>;
  readonly providerOptions: JSONObject;
  readonly contextTokens?: number;
  readonly instructions?: string;
  /** What a provider's error must not repeat. */
  readonly credentials: readonly string[];
}

/** Loads the one provider that the settings name. Makes no request. */
export async function loadModel(settings: Settings, env: Environment): Promise<Model> {
  const { model: name = "", modelContextTokens: contextTokens, instructions } = settings;
  const [, kind = "", id = ""] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  const provider = Object.hasOwn(PROVIDERS, kind.toLowerCase()) ? PROVIDERS[kind.toLowerCase()] : undefined;
  if (!provider) {
    const forms = Object.keys(PROVIDERS).map((known) => `${known}/NAME`);
    throw invalid(`ERRAND_MODEL is ${JSON.stringify(name)}; it takes one of ${forms.join(", ")}.`);
  }
  const { keyVariables, keyIsOptional } = provider;
  const { baseURL, query } = splitBaseUrl(settings.modelBaseUrl ?? provider.defaultUrl?.(env), provider);
  const apiKey = settings.modelApiKey ?? keyVariables.map((variable) => env[variable]?.trim()).find(Boolean) ?? "";
  if (!apiKey && !baseURL && !keyIsOptional) {
    throw invalid(`The model ${name} needs a key: set ERRAND_MODEL_API_KEY or ${keyVariables[0]}.`);
  }
  const headers = checkedHeaders(settings.modelHeaders);
  const options = splitOptions(settings.modelOptions, [kind.toLowerCase(), provider.namespace]);
  const fetch = providerFetch({ query, headers, silenceSecs: settings.modelTimeoutSecs });
  const api = await provider.load(id, { baseURL, apiKey, fetch }, env, query);
  const credentials = [apiKey, env.AWS_SESSION_TOKEN ?? "", ...Object.values(headers), ...query.values()]
    .map((value) => value.replace(/^(Bearer|Basic) /i, ""))
    .filter((value) => value.length >= 8 && value !== query.get("api-version"));
  return { name, id, provider, api, ...options, contextTokens, instructions, credentials };
}

function splitBaseUrl(given: string | undefined, provider: Provider): { baseURL?: string; query: URLSearchParams } {
  if (!given) return { query: new URLSearchParams() };
  const url = URL.parse(given);
  if (!url?.protocol.startsWith("http")) throw invalid("The provider's base URL must start with http:// or https://.");
  const query = new URLSearchParams(url.search);
  const path = url.pathname.replace(/\/+$/, "");
  const pathname = ENDPOINT.test(path) ? path.replace(ENDPOINT, "") : (provider.basePath?.(path) ?? path);
  return { baseURL: Object.assign(url, { pathname, search: "", hash: "" }).href.replace(/\/$/, ""), query };
}

function checkedHeaders(headers: Record<string, string> = {}): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    try {
      new Headers({ [name]: value });
    } catch {
      throw invalid(`ERRAND_MODEL_HEADERS: ${JSON.stringify(name)} has a character that HTTP does not allow.`);
    }
  }
  return headers;
}

/** The provider's own options may stand beside the common ones or, as in the AI SDK's docs, under its name. */
function splitOptions(
  given: Record<string, unknown> = {},
  names: string[],
): Pick<Model, "commonOptions" | "providerOptions"> {
  const commonOptions: Record<string, unknown> = {};
  const providerOptions: Record<string, unknown> = {};
  const add = (options: Record<string, unknown>): void => {
    for (const [key, value] of Object.entries(options)) {
      if (isObject(value) && [...names, "providerOptions"].includes(key)) add(value);
      else if (Object.hasOwn(CommonOptions.properties, key) && !isObject(value)) commonOptions[key] = value;
      else providerOptions[key] = value;
    }
  };
  add(given);
  const mismatch = schemaMismatch(CommonOptions, commonOptions);
  if (mismatch) throw invalid(`ERRAND_MODEL_OPTIONS: ${mismatch}`);
  return { commonOptions, providerOptions: providerOptions as JSONObject };
}
