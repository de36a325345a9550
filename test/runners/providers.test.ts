import { afterAll, describe, expect, test } from "bun:test";
import { countTokens } from "gpt-tokenizer";
import { runErrand, startErrand } from "../support/errand.ts";
import { calls, finish, KEY, MODELS, refOf, startProvider } from "./provider.ts";
import { PASSWORD, startShop } from "./shop.ts";
import { runTask } from "./tasks.ts";

const provider = await startProvider();
const shop = startShop();
afterAll(() => Promise.all([provider.stop(), shop.stop()]));

/** How each wire format carries an image, and echoed reasoning. */
const WIRE = {
  anthropic: { image: '"type":"image","source":{"type":"base64"', reasoning: '"signature":"sig-1"' },
  openai: { image: '"type":"input_image","image_url":"data:image/', reasoning: '"encrypted_content":' },
  google: { image: '"inlineData":{"mimeType":"image/', reasoning: '"thought":true' },
  compatible: { image: '"image_url":{"url":"data:image/', reasoning: '"reasoning_content":"Pondering"' },
};

const failure =
  (status, error, headers = {}) =>
  () =>
    Response.json(
      { type: "error", error: { type: "error", status: "X", code: status, ...error } },
      { status, headers },
    );

/** aimock leaves out the field in which the Responses API gives the reason. */
function stoppedBy(finishReason) {
  const details = JSON.stringify({ reason: finishReason === "length" ? "max_output_tokens" : finishReason });
  const edit = (stream) =>
    stream.replace(
      /"response\.(completed|incomplete|failed)","response":\{/,
      `"response.incomplete","response":{"incomplete_details":${details},`,
    );
  return { finishReason, edit };
}

describe.each(Object.keys(MODELS))("%s", async (kind) => {
  const errand = await startErrand(provider.settings(kind));
  afterAll(() => errand.stop());

  test("a login and read costs two calls, with a prefix of under 2,000 tokens that stays the same", async () => {
    provider.script(
      (request) => ({
        reasoning: "Pondering",
        reasoningSignature: "sig-1",
        ...calls(
          ["browser_fill", { target: refOf(request, 'textbox "User"'), value: "ann" }],
          ["browser_fill", { target: "Password", value: PASSWORD }],
          ["browser_click", { target: refOf(request, 'button "Sign in"') }],
        ),
      }),
      ({ text }) => finish(/Balance: ([\d.]+)/.exec(text)[1]),
    );
    const task = await runTask(errand, `Log in at ${shop.url}/login as ann, and tell me the balance.`);
    expect(task).toMatchObject({ status: "succeeded", output: "41.50" });
    const [first, second, ...more] = provider.requests;
    expect(more).toEqual([]);
    expect(task.usage).toMatchObject({
      model_calls: 2,
      input_tokens: first.tokens + second.tokens,
      output_tokens: 40,
    });
    expect(second.text.match(/Balance/g)).toHaveLength(1);
    expect(second.raw).toContain(WIRE[kind].reasoning);
    expect(second.raw).not.toContain(WIRE[kind].image);

    const prefix = ({ body }) =>
      JSON.stringify([body.tools, body.system ?? body.systemInstruction ?? (body.input ?? body.messages)[0]]);
    expect(prefix(second)).toBe(prefix(first));
    expect(countTokens(prefix(first))).toBeLessThan(2000);
    if (kind === "anthropic") expect(second.raw.match(/"cache_control"/g)).toHaveLength(2);
    if (kind === "openai")
      expect(second.body).toMatchObject({ store: false, prompt_cache_key: first.body.prompt_cache_key });
  });

  if (kind === "google")
    test("a call's thought signature is sent back", async () => {
      const edit = (stream) => stream.replace('{"functionCall"', '{"thoughtSignature":"sig-2","functionCall"');
      provider.script({ ...calls(["browser_snapshot"]), edit }, finish("ok"));
      await runTask(errand, `Look at ${shop.url}/login`);
      expect(provider.requests[1].raw).toContain('"thoughtSignature":"sig-2"');
    });

  test("a screenshot arrives as a real image, until the model refuses one", async () => {
    const refuse = failure(400, { message: "This model does not support image input" });
    provider.script(calls(["browser_screenshot"]), refuse, calls(["browser_screenshot"]), finish("seen"));
    expect((await runTask(errand, `Look at ${shop.url}/login`)).output).toBe("seen");
    expect(provider.requests.map(({ raw }) => raw.includes(WIRE[kind].image))).toEqual([false, true, false, false]);
  });

  test("rate limits, overload and a stream that dies are tried again", async () => {
    const half = { ...finish("half of it"), edit: (stream) => stream.slice(0, stream.length / 2) };
    const now = { "retry-after": "0" };
    provider.script(
      half,
      failure(429, { message: "Slow down" }, now),
      failure(529, { message: "Overloaded" }, now),
      finish("whole"),
    );
    expect((await runTask(errand, "Say it")).output).toBe("whole");
    expect(provider.requests).toHaveLength(4);
  });

  test.each([
    [401, `Incorrect API key provided: ${KEY}`, "refused the key"],
    [400, "API key not valid. Please pass a valid API key.", "refused the key"],
    [404, "No such model", "was not found"],
    [429, "insufficient_quota", "out of credit"],
    [429, "credit_balance_exhausted", "out of credit"],
    [429, "project_spend_limit_exceeded", "out of credit"],
    [400, "prompt is too long: 300000 tokens > 200000 maximum", "too long for the context"],
  ])("HTTP %d %j fails at once", async (status, message, cause) => {
    provider.script(failure(status, { message }));
    const task = await runTask(errand, "Say it");
    expect(task).toMatchObject({ status: "failed", attempts: 1, error: expect.stringContaining(cause) });
    expect(task.error + errand.log()).not.toContain(KEY);
    expect(provider.requests).toHaveLength(1);
  });

  test("a wait that is too long, and a refusal, are reported", async () => {
    provider.script(failure(429, { message: "Slow down" }, { "retry-after": "3600" }));
    expect((await runTask(errand, "Say it")).error).toContain("a wait of 3600 s");
    provider.script({ content: "I will not.", ...stoppedBy(kind === "anthropic" ? "refusal" : "content_filter") });
    expect((await runTask(errand, "Say it")).error).toMatch(/refused to go on.*I will not/s);
  });

  test("a reply that was cut off is not run", async () => {
    provider.script({ ...finish("cut"), ...stoppedBy("length") }, finish("short"));
    expect((await runTask(errand, "Say it")).output).toBe("short");
    expect(provider.requests[1].text).toContain("cut off");
  });
});

test.each([
  [{ MODEL: "gpt-5" }, "anthropic/NAME"],
  [{ MODEL: "anthropic/claude" }, "ANTHROPIC_API_KEY"],
  [{ MODEL: "openai-compatible/local" }, "ERRAND_MODEL_BASE_URL"],
])("%j stops start-up", async (settings, mend) => {
  const { code, stderr } = await runErrand(["serve", "--port", "0"], { settings });
  expect([code, stderr]).toEqual([1, expect.stringContaining(mend)]);
});

test("doctor tries the model, with the provider's usual key variable", async () => {
  const { MODEL_API_KEY: _, ...settings } = provider.settings("google");
  const doctor = async (reply) => {
    provider.script(reply);
    const { stdout, stderr } = await runErrand(["doctor"], { settings, env: { GEMINI_API_KEY: KEY } });
    return stdout + stderr;
  };
  expect(await doctor(finish("ok"))).toContain(`${MODELS.google} answers`);
  expect(provider.requests[0].headers.get("x-goog-api-key")).toBe(KEY);
  expect(await doctor(failure(401, { message: "No" }))).toContain("refused the key");
});
