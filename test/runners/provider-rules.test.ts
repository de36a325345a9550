import { describe, expect, test } from "bun:test";
import { countTokens } from "gpt-tokenizer";
import { runErrand, startErrand } from "../support/errand.ts";
import { calls, finish, KEY } from "./provider.ts";
import { chat, done, inFormatOf, PNG, refuse, runAgainst, startServer } from "./strict-servers.ts";
import { send } from "./tasks.ts";

const assistants = ({ messages }) => messages.filter(({ role }) => role === "assistant");
const SIGNED = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
const thought = (field) => [{ [field]: "Let me " }, { [field]: "look" }];

/** Each server's reasoning as it streams it, and its complaint about a conversation that breaks its rule. */
const SERVERS = {
  openrouter: {
    deltas: [
      { reasoning: "Let me ", reasoning_details: [{ ...SIGNED, text: "Let me " }] },
      { reasoning: "look", reasoning_details: [{ ...SIGNED, text: "look" }] },
      { reasoning_details: [{ ...SIGNED, signature: "sig" }] },
    ],
    complaint: (body) =>
      !Bun.deepEquals(assistants(body)[0].reasoning_details, [{ ...SIGNED, text: "Let me look", signature: "sig" }]) &&
      "Invalid `signature` in `thinking` block",
  },
  groq: {
    deltas: thought("reasoning"),
    complaint: (body) =>
      (assistants(body).some((message) => "reasoning_content" in message) &&
        "property 'reasoning_content' is unsupported") ||
      (assistants(body)[0].reasoning !== "Let me look" && "The reasoning was lost"),
  },
  deepseek: {
    deltas: thought("reasoning_content"),
    complaint: (body) =>
      (assistants(body).some((message) => typeof message.reasoning_content !== "string") ||
        assistants(body)[0].reasoning_content !== "Let me look") &&
      "The `reasoning_content` in the thinking mode must be passed back to the API.",
  },
  mistral: {
    deltas: [],
    complaint: ({ messages }) =>
      messages.some(({ role }, at) => role === "user" && messages[at - 1].role === "tool") &&
      "Unexpected role 'user' after role 'tool'",
  },
};

describe.concurrent("reasoning and roles", () => {
  test.each([
    ["openrouter/anthropic/claude-sonnet-4.5", "openrouter", "/api/v1/chat/completions"],
    ["groq/openai/gpt-oss-120b", "groq", "/openai/v1/chat/completions"],
    ["ollama/qwen3", "groq", "/v1/chat/completions"],
    ["deepseek/deepseek-v4-pro", "deepseek", "/chat/completions"],
    ["deepseek/deepseek-reasoner", "deepseek", "/chat/completions"],
    ["mistral/mistral-large-latest", "mistral", "/v1/chat/completions"],
    ...Object.keys(SERVERS).map((name) => ["openai-compatible/any", name, "/chat/completions"]),
  ])("%s passes the rules of %s, with a tool's image", async (model, name, path) => {
    const { deltas, complaint } = SERVERS[name];
    const run = await runAgainst(model, ({ body, number }) => {
      if (number === 1) return chat([["t_picture"]], { deltas });
      if (complaint(body)) return refuse(400, complaint(body));
      return number === 2 ? chat([["t_text"]]) : done();
    });
    expect(run).toMatchObject({ status: "succeeded", requests: { length: 3 } });
    const { url, headers, raw } = run.requests[2];
    expect([url.pathname, headers.get("authorization")]).toEqual([path, `Bearer ${KEY}`]);
    expect(raw).toContain("data:image/png;base64,");
  });

  test.each(["openai-compatible/claude-sonnet-4-5", "openrouter/anthropic/claude-sonnet-4.5"])(
    "%s gets cache marks, and no more than four",
    async (model) => {
      const five = [1, 2, 3, 4, 5].map((lines) => ["t_text", { lines }]);
      const { requests } = await runAgainst(model, ({ number }) => (number === 1 ? chat(five) : done()));
      expect(requests[1].raw.match(/"cache_control"/g)).toHaveLength(2);
      expect(JSON.stringify(requests[1].body.messages.at(-1))).toContain("cache_control");
    },
  );
});

const GEMINI = "/v1beta/models/m:streamGenerateContent?alt=sse";
const twoCalls =
  (path) =>
  ({ body, raw }) =>
    inFormatOf(
      path,
      { model: "m", ...body },
      {
        ...(path === GEMINI && { finishReason: "stop" }),
        ...(raw.includes("Saved") ? finish("ok") : calls(["t_picture"])),
      },
    );

describe.concurrent("base URLs", () => {
  test.each([
    ["anthropic/claude-sonnet-4-5", "/anthropic", "/anthropic/v1/messages"],
    ["anthropic/claude-sonnet-4-5", "/anthropic/v1/?team=a", "/anthropic/v1/messages?team=a"],
    ["anthropic/claude-sonnet-4-5", "/plain/messages", "/plain/messages"],
    ["openai/gpt-5", "/openai/v1?api-version=preview", "/openai/v1/responses?api-version=preview"],
    ["google/gemini-2.5-pro", "/gateway", "/gateway/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"],
    ["openai-compatible/m", "/d/m?api-version=2024-10-21", "/d/m/chat/completions?api-version=2024-10-21"],
    ["azure/mine", "", "/openai/v1/responses"],
    ["azure/mine", "?api-version=2024-10-21", "/openai/deployments/mine/chat/completions?api-version=2024-10-21"],
    [
      "azure/x",
      "/openai/deployments/mine/chat/completions?api-version=2025-01-01",
      "/openai/deployments/mine/chat/completions?api-version=2025-01-01",
    ],
  ])("%s at %j is asked at %s", async (model, path, asked) => {
    const format = `/v1/${/messages|responses|chat\/completions/.exec(asked)}`;
    const answer = model.startsWith("google") ? twoCalls(GEMINI) : twoCalls(format);
    const { status, requests } = await runAgainst(model, answer, { path });
    expect([status, ...requests.map(({ url }) => url.pathname + url.search)]).toEqual(["succeeded", asked, asked]);
    if (model.startsWith("azure")) expect(requests[0].headers.get("api-key")).toBe(KEY);
  });

  test("ollama is found by OLLAMA_HOST, with no key", async () => {
    const settings = { MODEL_BASE_URL: "", MODEL_API_KEY: "" };
    const env = (url) => ({ OLLAMA_HOST: new URL(url).host });
    const { status, requests } = await runAgainst("ollama/qwen3", () => done(), { settings, env });
    expect([status, requests[0].headers.get("authorization")]).toEqual(["succeeded", null]);
  });
});

describe.concurrent("cloud credentials", () => {
  const CLAUDE = "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0";
  const converse = twoCalls("/model/m/converse-stream");
  const settings = { MODEL_API_KEY: "" };
  const ROLE = `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>AKIDROLE</AccessKeyId>
    <SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>2099-01-01T00:00:00Z</Expiration>
    </Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`;

  test.each([
    ["Bearer bedrock-key", () => ({ AWS_BEARER_TOKEN_BEDROCK: "bedrock-key" })],
    ["Credential=AKIDENV/", () => ({ AWS_ACCESS_KEY_ID: "AKIDENV", AWS_SECRET_ACCESS_KEY: "s" })],
    ["Credential=AKIDFILE/", () => ({ AWS_PROFILE: "work" })],
    [
      "Credential=AKIDROLE/",
      (url) => ({
        AWS_WEB_IDENTITY_TOKEN_FILE: "token",
        AWS_ROLE_ARN: "arn:aws:iam::1:role/r",
        AWS_ENDPOINT_URL_STS: `${url}/sts`,
      }),
    ],
  ])("bedrock is sent %s", async (authorization, variables) => {
    const files = {
      token: "jwt",
      ".aws/credentials": "[work]\naws_access_key_id = AKIDFILE\naws_secret_access_key = s\n",
    };
    const env = (url) => ({ AWS_REGION: "eu-west-1", ...variables(url) });
    const answer = (request) => (request.url.pathname.startsWith("/sts") ? new Response(ROLE) : converse(request));
    const { status, requests } = await runAgainst(CLAUDE, answer, { settings, env, files });
    expect(status).toBe("succeeded");
    const { headers, url, raw } = requests.at(-1);
    expect(headers.get("authorization")).toContain(authorization);
    expect(decodeURIComponent(url.pathname)).toBe(`/model/${CLAUDE.slice(8)}/converse-stream`);
    expect(raw.match(/"cachePoint"/g)).toHaveLength(2);
    expect(raw).toContain('"image":{"format":"png"');
  });

  test("other models on bedrock get no cache points, and no image in a turn with results", async () => {
    const { requests } = await runAgainst("bedrock/mistral.pixtral-large-2502-v1:0", converse);
    expect(requests[1].raw).not.toContain("cachePoint");
    expect(requests[1].body.messages.at(-1).content.map(Object.keys)).toEqual([["image"]]);
  });

  test.each([
    ["vertex/gemini-2.5-pro", twoCalls(GEMINI), "/models/gemini-2.5-pro:streamGenerateContent"],
    ["vertex/claude-sonnet-4-5@20250929", twoCalls("/v1/messages"), "/claude-sonnet-4-5@20250929:streamRawPredict"],
  ])("%s trades a credentials file for a token", async (model, answer, path) => {
    const files = (url) => ({
      token: "jwt",
      "google.json": JSON.stringify({
        type: "external_account",
        audience: "pool",
        subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
        token_url: `${url}/token`,
        credential_source: { file: "token" },
      }),
    });
    const env = () => ({ GOOGLE_APPLICATION_CREDENTIALS: "google.json", GOOGLE_VERTEX_PROJECT: "p" });
    const token = () => Response.json({ access_token: "traded", expires_in: 3600 });
    const serve = (request) => (request.url.pathname === "/token" ? token() : answer(request));
    const { status, requests } = await runAgainst(model, serve, { settings, env, files });
    expect([status, ...requests.map(({ url }) => url.pathname)]).toEqual(["succeeded", "/token", path, path]);
    expect(requests[2].headers.get("authorization")).toBe("Bearer traded");
  });

  test("vertex takes an API key", async () => {
    const { status, requests } = await runAgainst("vertex/gemini-2.5-pro", twoCalls(GEMINI));
    expect([status, requests[1].headers.get("x-goog-api-key")]).toEqual(["succeeded", KEY]);
  });

  test.each([
    [CLAUDE, "AWS_ACCESS_KEY_ID"],
    ["vertex/gemini-2.5-pro", "GOOGLE_APPLICATION_CREDENTIALS"],
  ])("%s with no credentials stops start-up", async (model, variable) => {
    expect(await runAgainst(model, () => done(), { settings })).toMatchObject({
      status: expect.stringContaining(variable),
      requests: [],
    });
  });
});

describe.concurrent("names that the packages do not know", () => {
  test("an Anthropic alias may write long replies, unless its server refuses that", async () => {
    const answer = (request) =>
      request.body.max_tokens > 8192
        ? refuse(400, "max_tokens: 32000 > 8192")
        : inFormatOf("/v1/messages", request.body, finish("ok"));
    const { status, requests } = await runAgainst("anthropic/company-default", answer);
    expect([status, ...requests.map(({ body }) => body.max_tokens)]).toEqual(["succeeded", 32_000, 4096]);
  });

  test.each(["openai/company-default", "azure/mine"])("%s gets its encrypted reasoning back", async (model) => {
    const { requests } = await runAgainst(model, ({ body, number }) =>
      inFormatOf("/v1/responses", body, number === 1 ? { reasoning: "Hm", ...calls(["t_text"]) } : finish("ok")),
    );
    expect(requests[0].body).toMatchObject({ store: false, include: ["reasoning.encrypted_content"] });
    expect(requests[1].body.input).toContainEqual(
      expect.objectContaining({ type: "reasoning", encrypted_content: expect.any(String) }),
    );
  });

  test("an alias of a model that does not reason works too", async () => {
    const answer = ({ body }) =>
      body.include
        ? refuse(400, "Encrypted content is not supported with this model.")
        : inFormatOf("/v1/responses", body, finish("ok"));
    expect((await runAgainst("openai/company-default", answer)).status).toBe("succeeded");
  });
});

describe.concurrent("settings", () => {
  test("options, headers and instructions reach the provider, and a header's value reaches no message", async () => {
    const settings = {
      MODEL_OPTIONS: '{"temperature": 0.2, "maxOutputTokens": 900, "reasoning": "low", "top_k": 5}',
      MODEL_HEADERS: '{"X-Team": "team-secret-1", "Authorization": "Token other-token"}',
      INSTRUCTIONS: "Never spend over 50.",
    };
    const run = await runAgainst("openai-compatible/m", () => refuse(400, "No team team-secret-1"), { settings });
    const [{ body, headers }] = run.requests;
    expect(body).toMatchObject({ temperature: 0.2, max_tokens: 900, reasoning_effort: "low", top_k: 5 });
    expect(body.messages[0].content).toEndWith("Never spend over 50.");
    expect([headers.get("x-team"), headers.get("authorization")]).toEqual(["team-secret-1", "Token other-token"]);
    expect(run.error).toContain("No team [key]");
  });

  test.each([
    ["anthropic/claude-sonnet-4-5", { thinking: { type: "enabled", budgetTokens: 2000 } }, '"budget_tokens":2000'],
    [
      "anthropic/claude-sonnet-4-5",
      { anthropic: { thinking: { type: "enabled", budgetTokens: 2000 } } },
      '"budget_tokens":2000',
    ],
    ["vertex/claude-sonnet-4-5", { thinking: { type: "enabled", budgetTokens: 2000 } }, '"budget_tokens":2000'],
    ["vertex/gemini-2.5-pro", { thinkingConfig: { thinkingBudget: 128 } }, '"thinkingBudget":128'],
    ["bedrock/amazon.nova-pro-v1:0", { additionalModelRequestFields: { top_k: 3 } }, '"top_k":3'],
    ["azure/mine", { reasoning: "high" }, '"effort":"high"'],
    ["openrouter/a/b", { reasoning: "high", provider: { sort: "price" } }, '"provider":{"sort":"price"}'],
    ["openrouter/a/b", { reasoning: "high" }, '"reasoning":{"effort":"high"}'],
  ])("%s takes %j", async (model, options, sent) => {
    const { requests } = await runAgainst(model, () => refuse(401, "No"), {
      settings: { MODEL_OPTIONS: JSON.stringify(options) },
    });
    expect(requests[0].raw).toContain(sent);
  });

  test.each([
    [{ MODEL_OPTIONS: "{temperature: 1}" }, "takes a JSON object"],
    [{ MODEL_OPTIONS: '{"reasoning": "lots"}' }, "reasoning: must be one of"],
    [{ MODEL_HEADERS: '{"X-Key": "hidden\\nvalue"}' }, '"X-Key" has a character'],
    [{ MODEL_HEADERS: "X-Key: hidden" }, "takes a JSON object of strings"],
  ])("%j stops start-up", async (settings, cause) => {
    const { status } = await runAgainst("openai-compatible/m", () => done(), { settings });
    expect(status).toContain(cause);
    expect(status).not.toContain("hidden");
  });

  test("a provider's own option of the wrong type fails at once", async () => {
    const run = await runAgainst("anthropic/claude-sonnet-4-5", () => done(), {
      settings: { MODEL_OPTIONS: '{"thinking": "yes"}' },
    });
    expect(run).toMatchObject({ error: expect.stringContaining("Check ERRAND_MODEL_OPTIONS"), requests: [] });
  });
});

describe.concurrent("a small context window", () => {
  const TASK = "Collect the rows, and answer with the word PELICAN.";

  /** As Ollama does: keeps the system message and the newest messages that fit, and counts only those. */
  function ollama(window, lines, steps = 10) {
    const seen = { steps: 0, cut: 0 };
    const answer = ({ body: { messages, tools } }) => {
      const size = (kept) => countTokens(JSON.stringify([tools, messages[0], kept]));
      let kept = messages.slice(1);
      while (kept.length > 1 && size(kept) > window) kept = kept.slice(1);
      const options = { promptTokens: Math.min(window, size(kept)) };
      if (size(messages.slice(1)) > window) seen.cut += 1;
      if (!JSON.stringify(kept).includes("PELICAN") || size(kept) > window) return done("I lost the task", options);
      return ++seen.steps > steps
        ? done("PELICAN", options)
        : chat([["t_text", { lines, word: `row${seen.steps}` }]], options);
    };
    return { seen, answer };
  }

  test.each([40, 90, 400])("a server that drops old messages is found out, with results of %d lines", async (lines) => {
    const { seen, answer } = ollama(4096, lines);
    const run = await runAgainst("ollama/qwen3", answer, { task: TASK });
    expect([run.output, seen.cut]).toEqual(["PELICAN", 1]);
    expect(run.stderr).toContain("cut the prompt");
  });

  test.each([3, 4, 5, 6, 7, 8])("a cut too small to show loses no task, with results of %d lines", async (lines) => {
    expect((await runAgainst("ollama/qwen3", ollama(4096, lines, 40).answer, { task: TASK })).output).toBe("PELICAN");
  });

  test("with MODEL_CONTEXT_TOKENS nothing is ever cut", async () => {
    const { seen, answer } = ollama(4096, 400);
    const run = await runAgainst("ollama/qwen3", answer, { task: TASK, settings: { MODEL_CONTEXT_TOKENS: 4096 } });
    expect([run.output, seen.cut]).toEqual(["PELICAN", 0]);
  });

  test("a large window raises no alarm", async () => {
    const run = await runAgainst("ollama/qwen3", ollama(131_072, 200).answer, { task: TASK });
    expect([run.output, run.requests.length]).toEqual(["PELICAN", 11]);
  });

  test("a task that cannot fit fails with the cause", async () => {
    const run = await runAgainst("ollama/qwen3", ollama(4096, 1).answer, {
      task: TASK + " Take care of it.".repeat(1000),
    });
    expect(run).toMatchObject({
      status: "failed",
      error: expect.stringMatching(/cut the prompt.*OLLAMA_CONTEXT_LENGTH/),
    });
  });
});

describe.concurrent("images", () => {
  test("an image has the type of its bytes, and one task's refused image changes no other's", async () => {
    const pixel = new Bun.Image(Buffer.from(PNG, "base64"));
    const jpeg = await pixel.jpeg().toBase64();
    const tall = await pixel.resize(10, 9000).png().toBase64();
    await using server = startServer(({ raw }) => {
      const [, type = "none", data] = /data:image\/(\w+);base64,([^"]*)/.exec(raw) ?? [];
      if (data && raw.includes("REFUSE")) return refuse(400, "This model does not support image input");
      return data && (type === "jpeg") !== data.startsWith("/9j/")
        ? refuse(400, "Image does not match its type")
        : done(type);
    });
    await using errand = await startErrand({
      TASK_MODE: "tools",
      MODEL: "openai-compatible/m",
      MODEL_BASE_URL: server.url,
    });
    const shown = async (text, raw) => {
      const { task } = await send(errand, [{ text }, { raw, filename: "a.png", mediaType: "image/png" }]);
      return task.status.message.parts[0].text;
    };
    expect(await shown("REFUSE", jpeg)).toBe("none");
    expect(await shown("Look", btoa("not an image"))).toBe("none");
    expect(await shown("Look", jpeg)).toBe("jpeg");
    expect(await shown("Look", tall)).toBe("jpeg");
  });
});

describe.concurrent("doctor", () => {
  async function doctor(settings, second) {
    await using server = startServer((request) => {
      const look = request.raw.includes("doctor_picture") ? "doctor_picture" : "browser_screenshot";
      return request.number === 1 ? chat([[look]]) : second(request);
    });
    const { stdout } = await runErrand(["doctor"], {
      settings: { MODEL: "openai-compatible/m", MODEL_BASE_URL: server.url, ...settings },
    });
    return /^.* Model .*$/m.exec(stdout)[0];
  }
  const sees = ({ raw }) => done(raw.includes("data:image/") ? "Green" : "none");

  test.each(["browser", "tools"])("runs two steps with an image in %s mode", async (TASK_MODE) => {
    expect(await doctor({ TASK_MODE }, sees)).toMatch(/^ok .*reads images/);
  });

  test("finds what only the second call shows", async () => {
    const settings = { TASK_MODE: "tools" };
    expect(await doctor(settings, () => refuse(400, "Missing thought_signature"))).toMatch(/^fail .*thought_signature/);
    const blind = (request) =>
      request.raw.includes("data:image/") ? refuse(400, "m is not a multimodal model") : sees(request);
    expect(await doctor(settings, blind)).toMatch(/^warn .*did not read the image/);
  });
});
