import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { WRITE_MODES } from "./core/approval.ts";
import { MODES } from "./core/policy.ts";
import { oneOf } from "./core/schema.ts";
import { TRACE_LEVELS } from "./core/trace.ts";

const MiB = 1024 * 1024;

const text = (description: string, more: object = {}) => Type.Optional(Type.String({ description, ...more }));
const secret = (description: string) => text(description, { secret: true });
const address = (description: string) => text(description, { accepts: "address" });
const flag = (description: string) => Type.Boolean({ description, default: false });
const list = (description: string, more: object = {}) =>
  Type.Array(Type.String(), { description, default: [], ...more });
const json = <T extends TSchema>(description: string, values: T, more: object = {}) =>
  Type.Optional(Type.Record(Type.String(), values, { description, ...more }));
const count = (description: string, fallback: number, minimum = 1) =>
  Type.Integer({ description, default: fallback, minimum });
const optionalCount = (description: string, more: object = {}) =>
  Type.Optional(Type.Integer({ description, minimum: 1, ...more }));
// A timer cannot be set further ahead than 2^31 ms.
const seconds = (description: string, fallback?: number) =>
  Type.Number({ description, default: fallback, exclusiveMinimum: 0, maximum: 2_000_000 });

/** Every setting. `taskMode` is the variable ERRAND_TASK_MODE and, unless it is secret, the flag --task-mode. */
export const SettingsSchema = Type.Object({
  httpAddr: Type.String({ description: "Serves every HTTP route", default: "127.0.0.1:8080", accepts: "address" }),
  // Kubernetes sets ERRAND_PORT, to a URL, wherever a service is named errand.
  port: optionalCount("Short for an HTTP address of 127.0.0.1:PORT", { minimum: 0, maximum: 65535, flagOnly: true }),
  a2aAddr: address("A further port with only A2A and artifact downloads"),
  openaiAddr: address("A further port with only the OpenAI routes"),
  anthropicAddr: address("A further port with only the Anthropic route"),
  mcpAddr: address("A further port with only MCP"),
  grpcAddr: address("Serves A2A over gRPC"),
  name: Type.String({ description: "The agent's name on its card", default: "Errand" }),
  description: text("The agent's description on its card"),
  a2aPublicUrl: text("The base of card and artifact links; else from Host and X-Forwarded-Proto", { accepts: "url" }),
  a2aInlineMaxBytes: count("The largest file sent inline; larger ones are links", 262_144, 0),
  cardSigningKey: text("A PEM file with the private key that signs the card"),
  logLevel: oneOf(["debug", "info", "warn", "error", "silent"], {
    description: "The least severe log level",
    default: "info",
  }),
  dataDir: text("Where tasks, files and profiles are kept; else errand/ in the user's data folder"),

  a2aToken: secret("A bearer token, which then guards everything but the public routes"),
  tokens: list("Named bearer tokens, as NAME=TOKEN; each name is a caller of its own", { secret: true }),
  jwksUrl: text("Accept bearer JWTs signed by a key of this JWKS", { accepts: "url" }),
  jwtIssuer: text("The issuer that a JWT must name"),
  jwtAudience: text("The audience that a JWT must name"),
  tlsCert: text("A PEM certificate chain, to serve TLS on every port"),
  tlsKey: text("The PEM private key of that certificate"),
  tlsClientCa: text("Require client certificates signed by this PEM authority"),
  allowAnonymous: flag("With no credentials configured, serve more than direct loopback callers"),

  model: text("PROVIDER/NAME, such as anthropic/NAME, openrouter/NAME, ollama/NAME or openai-compatible/NAME"),
  modelBaseUrl: text("The provider's base URL", { accepts: "url" }),
  modelApiKey: secret("The provider's key; its usual variable works too"),
  modelOptions: json("JSON: temperature, maxOutputTokens, reasoning, and the provider's own options", Type.Unknown()),
  modelHeaders: json("JSON: further headers for the provider's requests", Type.String(), { secret: true }),
  modelContextTokens: optionalCount("The model's context window, which the conversation is kept within"),
  modelDebugTools: flag("Give the model browser.logs, browser.request and browser.resize, which callers always have"),
  instructions: text("The operator's standing instructions to the model"),
  modelTimeoutSecs: count("How long the provider may stay silent before the call is tried again", 180),
  tokenBudget: optionalCount("The most model tokens that one task may use"),
  maxSteps: count("The most replies of the model in one task", 100),
  maxActions: count("The most tool calls of the model in one task, and of any one program", 2000),
  headlessScript: text("A TypeScript or JavaScript file that runs every task in place of the model"),
  tools: list("Files or folders of the operator's tools"),
  mcpServers: text("The file of remote agents and MCP servers; else mcp-servers.toml in ~/.config/errand"),
  offerRemoteTools: flag("Offer remote tools to this server's own callers"),
  secretsFile: text("A file of values that the model may type and never see"),

  taskMode: oneOf(MODES, {
    description: "tools: no browser; chat: read pages; browser: act too; agent: also shell and files",
    default: "browser",
  }),
  writes: oneOf(WRITE_MODES, {
    description: "ask: hold each write for its caller's approval; deny: send none. A request may only tighten it.",
    default: "allow",
  }),
  policyAllowShell: flag("Allow the shell tool, in agent mode"),
  policyAllowFsWrite: flag("Allow writing workspace files, in agent mode"),
  policyAllowUpload: flag("Allow uploading workspace files to pages"),
  policyAllowEvaluate: flag("Let the model and callers run JavaScript in pages, as scripts can"),
  policyDomainAllowlist: list("The only hosts to reach; a name covers its subdomains", { accepts: "host" }),
  policyAllowPrivateNetwork: flag("Allow loopback and private addresses"),

  taskProfile: text("The saved login that each context gets a copy of"),
  offeredProfiles: list("Further saved logins that a task API request may name"),
  profileCallers: list("Keeps an offered profile to named callers, as PROFILE=CALLER for each", { accepts: "pair" }),
  baseProfiles: text("The folder of saved logins; else profiles/ in the data folder"),

  wallClockSecs: Type.Optional(seconds("The longest that a task may run; else 900")),
  navigationTimeoutSecs: seconds("How long a page may take to answer", 30),
  writeTimeoutSecs: seconds("How long a submitted form, a save or a download may take to be answered", 60),
  idempotent: flag("Retry a failed attempt even after a side effect"),
  noRetry: flag("Never retry a failed attempt"),
  sessionMode: flag("Requests that carry no context share one for each caller"),
  singleContext: flag("One context and a serial queue"),
  a2aContextIdleSecs: seconds("How long an idle context lives, and a question waits", 1800),
  concurrency: optionalCount("Tasks running at once; else from cores and memory"),
  maxLiveContexts: optionalCount("Contexts holding open pages; else from memory"),
  maxContexts: count("Contexts kept, parked ones included; past it the one idle longest ends", 4000),
  maxContextsPerCaller: count("The same for one caller", 1000),
  maxQueued: count("Tasks waiting to run", 4000),
  maxQueuedPerCaller: count("The same for one caller", 2000),
  maxQueuedBytes: count("The size of the large requests and files that wait to run; one caller gets half", 2048 * MiB),
  maxStreamsPerCaller: count("Event streams that one caller may hold open", 2000),
  maxTabs: count("Tabs in one context", 20),
  maxStorageBytes: optionalCount("One context's IndexedDB, caches and page files; else 1 GiB, or a quarter of memory"),
  maxDownloadBytes: count("The size of one download", 1024 * MiB),
  maxWorkspaceBytes: count("The size of one task's files", 2048 * MiB),
  trace: oneOf(TRACE_LEVELS, {
    description:
      "failure: keep the last page of a task that does not succeed; steps: also a screenshot of each step; off",
    default: "failure",
  }),
  retentionSecs: count("How long a finished task and its files are kept", 7 * 24 * 3600),
  retentionBytes: count(
    "The size of all finished tasks and their files; past it the largest caller's oldest go",
    10_240 * MiB,
  ),
  shutdownGraceSecs: count("How long running tasks may go on after SIGTERM", 20, 0),

  browserUrl: text("A running Chrome to use, by its DevTools address", { secret: true, accepts: "devtools" }),
  browserLogins: list("Hosts whose cookies each context copies from that Chrome's own profile", { accepts: "host" }),
  browserHeaded: flag("Show the browser's windows"),
  browserBin: text("The Chromium to run; else found on PATH, headless shell first"),
  browserArgs: text("Further Chromium switches, separated by spaces"),
  browserNoSandbox: flag("Run Chromium without its sandbox"),
  browserLocale: text("The language and region that pages are told; else en-US", { accepts: "locale" }),
  browserTimezone: text("The time zone that pages are told; else the machine's", { accepts: "timezone" }),
  browserViewport: text("The size of a page, as WIDTHxHEIGHT; else 1280x720", { accepts: "viewport" }),
  browserUserAgent: text("The User-Agent that pages are told; else Chromium's own", { accepts: "header" }),
  browserWebgl: flag("Software WebGL, which widens what a hostile page can attack"),
  browserCa: text("A PEM file of further certificate authorities that pages may be signed by"),
  proxies: list("Proxies that a task API request may name, as NAME=URL", { secret: true, accepts: "proxy" }),
  proxyCallers: list("Keeps a proxy to named callers, as PROXY=CALLER for each", { accepts: "pair" }),

  natsUrl: list("Joins the fleet on these NATS servers", { secret: true }),
  natsCreds: text("A NATS credentials file"),
  natsToken: secret("A NATS token"),
  natsTlsCa: text("The PEM authority of the NATS servers"),
  natsTlsCert: text("A PEM client certificate for NATS"),
  natsTlsKey: text("The PEM private key of that certificate"),
  natsReplicas: count("Copies that JetStream keeps of the fleet's data", 1),
  fleetName: Type.String({ description: "Keeps fleets on one NATS apart", default: "errand" }),
  fleetKey: list("Encrypts the logins that a fleet keeps in NATS; keys after the first only decrypt", { secret: true }),
  fleetLeaseSecs: count("How long a silent node keeps its work; fixed when the fleet is first made", 20),
} satisfies Record<string, TSchema>);

/** Settings as someone gives them. */
export type SettingsInput = Partial<Static<typeof SettingsSchema>>;

type Derived = "dataDir" | "baseProfiles" | "wallClockSecs" | "concurrency" | "maxLiveContexts";

/** Settings with every default in place. */
export type Settings = Static<typeof SettingsSchema> & Required<Pick<SettingsInput, Derived>>;
