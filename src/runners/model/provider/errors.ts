import { isObject, tryParseJson } from "../../../core/json.ts";
import type { Model } from "./model.ts";

/** What went wrong in a request, by what can be done about it. */
export interface ProviderFailure {
  kind:
    | "overloaded" // The provider is up, and asks for patience.
    | "transient"
    | "too-long"
    | "no-images"
    | "bad-request" // The same request would fail again, but one with less in it may not.
    | "permanent";
  /** The provider's status and own words. */
  cause: string;
  /** The cause as a sentence, with advice only where it fits. */
  message: string;
  retryAfterMs?: number;
}

/** The fields that the packages' HTTP errors and their errors inside a stream have between them. */
interface ProviderError {
  name?: string;
  message?: string;
  code?: unknown;
  type?: unknown;
  statusCode?: number;
  url?: string;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  data?: unknown;
  cause?: ProviderError;
}

/** For errors inside a stream, which come with a code and no status. */
const STATUS_BY_CODE: [RegExp, number][] = [
  [/rate.?limit|throttl|resource_exhausted|too_many_requests|slow_down/i, 429],
  [/overloaded|unavailable/i, 503],
  [/authentication|invalid_api_key/i, 401],
  [/invalid_request|invalid_prompt|invalid_argument|validation|bad_?request|context_length/i, 400],
];
const NO_CREDIT = /insufficient_(quota|balance)|credit.balance|(spend|usage)_limit|billing_(hard_limit|error)/i;
const BAD_KEY = /api.key.(not.valid|invalid|expired)|(invalid|incorrect).api.key|security token.*(invalid|expired)/i;
const TOO_LONG =
  /context.{0,20}(length|window|size|limit)|(prompt|input) is too long|token count.{0,40}exceeds|too many (input )?tokens|request too large|maximum model length|reduce the length/i;
const NO_IMAGES =
  /(not|n't|no endpoints found that) support.{0,40}(image|vision|multi-?modal)|(image|vision|multi-?modal).{0,40}(not|only) (supported|enabled|allowed)|not a (multi-?modal|vision)|unknown variant .image|required for image input|content must be a string/i;
const NO_TOOLS =
  /support.{0,20}(tool|function)|(tool|function).{0,30}(not supported|unsupported)|auto-tool-choice|--jinja/i;
/** Thrown by a package before it sends anything. */
const LOCAL_ERROR = /^AI_(InvalidArgument|InvalidPrompt|LoadAPIKey|LoadSetting|UnsupportedFunctionality)Error$/;
const NO_CREDENTIALS = /^AWS credential provider failed|invalid_grant|invalid_client/;
const GROQ_NO_CAPACITY = 498;
const MAX_CAUSE_CHARS = 500;

/** Judges by the status and the code. Only among refusals of the request does wording tell one cause from another. */
export function classifyFailure(thrown: unknown, model: Model): ProviderFailure {
  const error: ProviderError = typeof thrown === "string" ? { message: thrown } : Object(thrown);
  const { responseHeaders = {}, responseBody = "" } = error;
  const body = tryParseJson(responseBody) ?? error.data ?? error;
  const details = Object(isObject(Object(body).error) ? Object(body).error : body);
  const codes = [error.code, error.type, details.code, details.type, details.status].join(" ");
  const status = statusOf(error, details.code, codes);
  const words = model.credentials.reduce((text, secret) => text.replaceAll(secret, "[key]"), wordsOf(error, body));
  const cause = `${status ? `HTTP ${status}: ` : ""}${words.replace(/\s+/g, " ").slice(0, MAX_CAUSE_CHARS)}`;
  const evidence = `${codes} ${words}`;
  const failure = (kind: ProviderFailure["kind"], what: string, advice = ""): ProviderFailure => ({
    kind,
    cause,
    message: `${what} (${cause}). ${advice}`.trim(),
    retryAfterMs: retryAfterMs(responseHeaders, `${words} ${responseBody}`),
  });
  const refused = `The provider refused the request to ${model.name}`;
  const tooLong = failure("too-long", `The task is too long for the context of ${model.name}`);

  if (LOCAL_ERROR.test(error.name ?? "")) {
    const advice = /options/i.test(words) ? "Check ERRAND_MODEL_OPTIONS." : "";
    return failure("permanent", `No request could be made to ${model.name}`, advice);
  }
  if (NO_CREDENTIALS.test(words)) return failure("permanent", `The credentials for ${model.name} do not work`);
  // OpenRouter limits what the requests under way may spend, and says when to come back.
  if (status === 402 && responseHeaders["retry-after"]) return failure("overloaded", `${model.name} is rate limited`);
  if (status === 402 || (status < 500 && NO_CREDIT.test(evidence))) {
    return failure("permanent", `The account behind ${model.name} is out of credit`, "Check its billing.");
  }
  if (status === 401 || ([400, 403].includes(status) && BAD_KEY.test(evidence))) {
    const variables = ["ERRAND_MODEL_API_KEY", ...model.provider.keyVariables.slice(0, 1)].join(" or ");
    return failure("permanent", `The provider refused the key for ${model.name}`, `Check ${variables}.`);
  }
  if (status === 403) return failure("permanent", `The provider denied access to ${model.name}`);
  if (status === 413) return tooLong;
  if (status === 429) {
    // No wait helps a request that is by itself over the limit for a minute.
    const [, limit, requested] = /Limit:? (\d+), Requested:? (\d+)/.exec(words) ?? [];
    return Number(requested) > Number(limit) ? tooLong : failure("overloaded", `${model.name} is rate limited`);
  }
  if (status > 500 || status === GROQ_NO_CAPACITY) return failure("overloaded", `${model.name} is overloaded or down`);

  // Local servers refuse these with a 500, or inside the stream.
  if (NO_IMAGES.test(evidence)) return failure("no-images", refused);
  if (NO_TOOLS.test(words) && !/schema/i.test(words)) {
    return failure("permanent", refused, "The model must support tool calls.");
  }
  if (TOO_LONG.test(evidence) && !/context (deadline|cancel)/.test(words)) return tooLong;
  if (status === 404) {
    const path = URL.parse(error.url ?? "")?.pathname ?? "its address";
    const advice = "Check ERRAND_MODEL and ERRAND_MODEL_BASE_URL.";
    return failure("permanent", `The model ${model.name} was not found at ${path}`, advice);
  }
  // Groq answers 400 when the model writes a call that does not parse, which the next sample may.
  const mayPass = [408, 409, 424, 499, 500].includes(status) || codes.includes("tool_use_failed");
  if (status && !mayPass) return failure("bad-request", refused);
  const neverConnected = /refused|connect|ENOTFOUND|certificate/i.test(evidence) && !status;
  const advice = neverConnected ? "Check ERRAND_MODEL_BASE_URL and the network." : "";
  return failure("transient", `${model.name} did not answer`, advice);
}

/** Zero if there is none, as when the connection broke. */
function statusOf({ statusCode }: ProviderError, code: unknown, codes: string): number {
  const status = [statusCode, Number(code)].find((given = 0) => given >= 400 && given < 600);
  return status ?? STATUS_BY_CODE.find(([pattern]) => pattern.test(codes))?.[1] ?? 0;
}

function wordsOf(error: ProviderError, body: unknown): string {
  if (error.responseBody) return innermostMessage(body === error ? error.responseBody : body) || error.responseBody;
  const inner = error.cause?.message && wordsOf(error.cause, error.cause);
  const own = innermostMessage(body) || error.message || "no reason given";
  if (!inner || own.includes(inner)) return own;
  return /^Failed to process/.test(own) ? inner : `${own}: ${inner}`;
}

/** Gateways wrap the upstream error, often as JSON text: OpenRouter's is in `error.metadata.raw`. */
function innermostMessage(value: unknown): string {
  if (typeof value === "string") {
    const parsed = tryParseJson(value);
    return (typeof parsed === "object" && innermostMessage(parsed)) || value;
  }
  if (Array.isArray(value)) return innermostMessage(value[0]);
  const { metadata, error, message, Message, detail, param } = Object(value);
  const inner = [metadata?.raw, isObject(error) && error, message, Message, detail, error].find(Boolean);
  if (!inner) return "";
  const text = innermostMessage(inner) || JSON.stringify(inner);
  return typeof param === "string" && !text.includes(param) ? `${text} [${param}]` : text;
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function retryAfterMs(headers: Record<string, string>, words: string): number | undefined {
  const after = headers["retry-after"] ?? "";
  // Inside a stream there are no headers, and Google sends a RetryInfo instead: "14.2s", "1m30s", "20 seconds".
  const said = /(?:again in|retry (?:in|after)|"retryDelay":\s*")\s*((?:[\d.]+ ?(?:ms|h|m|s))+)/i.exec(words)?.[1];
  const spans = [...(said ?? "").toLowerCase().matchAll(/([\d.]+) ?(ms|h|m|s)/g)];
  return [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
    said ? spans.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0) : Number.NaN,
  ].find((ms) => ms >= 0);
}
