import type { Model } from "./providers.ts";

/** What went wrong in a request, by what can be done about it. */
export interface ProviderFailure {
  kind: "transient" | "too-long" | "images" | "permanent";
  message: string;
  /** How long the provider asked us to wait. */
  retryAfterMs?: number;
}

/** The fields that the SDK's HTTP errors and its errors inside a stream share. */
interface ProviderError {
  message?: string;
  code?: unknown;
  statusCode?: number;
  url?: string;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
}

const TOO_LONG =
  /context.{0,20}(length|window|size|limit)|(prompt|input) is too long|token count.{0,40}exceeds|too many (input )?tokens|request too large/i;
const IMAGES = /image|vision\b|multi-?modal/i;
const NO_CREDIT = /insufficient_quota|credit.balance|(spend|usage)_limit/i;
const BAD_KEY = /api.key.(not.valid|invalid|expired)/i;

export function classifyFailure(error: unknown, model: Model, sentImages: boolean): ProviderFailure {
  const { message, code, statusCode: status, url, responseHeaders = {}, responseBody = "" } = error as ProviderError;
  const evidence = `${message} ${code} ${responseBody}`;
  // A body that is not in the provider's error shape leaves only the status text as the message.
  const words = responseBody && !responseBody.includes((message ?? "").slice(0, 12)) ? responseBody : message;
  const unkeyed = model.apiKey.length >= 8 ? words?.replaceAll(model.apiKey, "[key]") : words;
  const said = `${status ? `HTTP ${status}: ` : ""}${(unkeyed ?? "no reason given").replace(/\s+/g, " ").slice(0, 400)}`;
  const permanent = (what: string, advice: string): ProviderFailure => ({
    kind: "permanent",
    message: `${what} (${said}). ${advice}`,
  });

  if (status === 401 || status === 403 || BAD_KEY.test(evidence)) {
    return permanent(`The provider refused the key for ${model.name}`, "Check ERRAND_MODEL_API_KEY.");
  }
  if (status === 402 || NO_CREDIT.test(evidence)) {
    return permanent(`The account behind ${model.name} is out of credit`, "Check its billing.");
  }
  if (sentImages && status !== 429 && IMAGES.test(evidence)) return { kind: "images", message: said };
  if (status === 413 || TOO_LONG.test(evidence)) return { kind: "too-long", message: said };
  if (status === 404) {
    const path = URL.parse(url ?? "")?.pathname ?? "its address";
    return permanent(
      `The model ${model.name} was not found at ${path}`,
      "Check ERRAND_MODEL and ERRAND_MODEL_BASE_URL.",
    );
  }
  if (status && status >= 400 && status < 500 && ![408, 409, 429].includes(status)) {
    return permanent(`The provider refused the request to ${model.name}`, "The model must support tool calls.");
  }
  return { kind: "transient", message: said, retryAfterMs: retryAfterMs(responseHeaders, responseBody) };
}

function retryAfterMs(headers: Record<string, string>, body: string): number | undefined {
  const after = headers["retry-after"] ?? "";
  const candidates = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
    // Google sends no header, but a RetryInfo in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ];
  return candidates.find((ms) => ms >= 0);
}
