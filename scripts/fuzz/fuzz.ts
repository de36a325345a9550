import { join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { rawRequest } from "../../test/safety/raw-http.ts";
import { startErrand } from "../../test/support/errand.ts";
import { until } from "../../test/support/wait.ts";
import { Random } from "../lib/random.ts";
import { A2A_PARAMS, EXAMPLES, type Example, MCP_HEADERS, MCP_HELLO, rpc } from "./examples.ts";
import { callGrpc, encodeRequest } from "./grpc.ts";
import { type HttpRequest, Mutator } from "./mutate.ts";

const TOKEN = "fuzz-token";
const AT_ONCE = 8;
/** Requests finish the waiting task and end the MCP session, so those are made again after this many. */
const ROUND = 200;
/** A fault of the server's own, as JSON-RPC and a tool's reply spell it. */
const INTERNAL_FAULT = /"code":-32603|"type":"(Type|Range|Reference|Syntax|URI|Internal|Protocol)Error"/;

export interface FuzzReport {
  /** For each API, how many requests it took and how many it refused. */
  apis: Record<string, { taken: number; refused: number }>;
  findings: string[];
}

type Server = Awaited<ReturnType<typeof startErrand>>;
type Outcome = { api: string; taken: boolean; finding?: string };

class Fuzzer {
  readonly #server: Server;
  readonly #siteUrl: string;
  readonly #grpc: grpc.Client;
  #names: Record<string, string> = {};

  constructor(server: Server, siteUrl: string) {
    this.#server = server;
    this.#siteUrl = siteUrl;
    this.#grpc = new grpc.Client(server.urls.grpc, grpc.credentials.createInsecure());
  }

  async prepare(): Promise<void> {
    const send = async (text: string): Promise<string> => {
      const message = { messageId: "m", role: "ROLE_USER", parts: [{ text }] };
      return (await (await this.#server.post("/message:send", { message })).json()).task.id;
    };
    if (this.#names.WAITING) await this.#server.fetch(`/tasks/${this.#names.WAITING}`, { method: "DELETE" });
    const hello = await this.#server.post("/mcp", rpc("initialize", MCP_HELLO), MCP_HEADERS);
    await hello.text();
    const SESSION = hello.headers.get("mcp-session-id") ?? "";
    this.#names = { DONE: await send("save a.txt"), WAITING: await send("ask"), SESSION };
  }

  send(random: Random): Promise<Outcome> {
    const mutator = new Mutator(random, BODIES);
    return random.oneIn(8) ? this.#sendGrpc(random, mutator) : this.#sendHttp(random, mutator, random.pick(EXAMPLES));
  }

  [Symbol.dispose](): void {
    this.#grpc.close();
  }

  /** The site's URL goes in last, and only as a whole string, so that no mutation can point it elsewhere. */
  #filled(text: string): string {
    const named = text.replace(/@([A-Z]+)@/g, (whole, name) => this.#names[name] ?? whole);
    return named.replaceAll('"@URL@"', JSON.stringify(this.#siteUrl));
  }

  async #sendHttp(random: Random, mutator: Mutator, { api, method, path, headers, body }: Example): Promise<Outcome> {
    const where = body === undefined ? "envelope" : random.pick(["json", "json", "json", "json", "bytes", "envelope"]);
    const json = Buffer.from(JSON.stringify(where === "json" ? mutator.json(body) : body) ?? "");
    const given = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json", ...headers };
    const whole: HttpRequest = {
      method,
      path: this.#filled(path),
      headers: JSON.parse(this.#filled(JSON.stringify(given))),
      body: Buffer.from(this.#filled((where === "bytes" ? mutator.bytes(json) : json).toString("latin1")), "latin1"),
    };
    const request = where === "envelope" ? mutator.envelope(whole) : whole;
    const reply = await rawRequest(this.#server.url, request);
    const { status = "no reply" } = reply;
    // Bun's parser answers 505 to a request line that it cannot read, before Errand sees it.
    const sound = ((status >= 200 && status < 500) || status === 505) && !INTERNAL_FAULT.test(reply.body);
    const shown = JSON.stringify({ ...request, body: request.body.toString() });
    const finding = sound ? undefined : `${status} ${reply.body.slice(0, 300)} for ${shown.slice(0, 1200)}`;
    return { api, taken: status < 300 && !/"error":\{/.test(reply.body), finding };
  }

  async #sendGrpc(random: Random, mutator: Mutator): Promise<Outcome> {
    const [operation, params] = random.pick(A2A_PARAMS);
    const json = JSON.parse(this.#filled(JSON.stringify(mutator.json(params)) ?? "{}"));
    const spelt = random.oneIn(4) ? undefined : encodeRequest(operation, json);
    // These bytes are made with no URL in them.
    const bytes = spelt ?? mutator.bytes(encodeRequest(operation, params) as Buffer);
    const { code, details } = await callGrpc(this.#grpc, operation, TOKEN, bytes);
    const { OK, CANCELLED, INTERNAL, UNKNOWN, UNAVAILABLE, DEADLINE_EXCEEDED } = grpc.status;
    // gRPC itself prescribes INTERNAL for bytes that are not protobuf.
    const sound =
      ![INTERNAL, UNKNOWN, UNAVAILABLE, DEADLINE_EXCEEDED].includes(code) || /^Error deserializing/.test(details);
    const shown = spelt ? JSON.stringify(json) : bytes.toString("base64");
    const finding = sound ? undefined : `${grpc.status[code]} ${details} for ${operation} ${shown.slice(0, 1200)}`;
    return { api: "A2A gRPC", taken: code === OK || code === CANCELLED, finding };
  }
}

const BODIES = EXAMPLES.map(({ body }) => body);

/** Sends mutated requests to a server of its own. Request N of a seed is the same in every run. */
export async function fuzz(dir: string, requests: number, seed: number): Promise<FuzzReport> {
  const page = (): Response =>
    new Response("<label>Name <input></label>", { headers: { "content-type": "text/html" } });
  await using site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: page });
  const agent = join(import.meta.dir, "agent.ts");
  const settings = { A2A_TOKEN: TOKEN, GRPC_ADDR: "127.0.0.1:0", POLICY_DOMAIN_ALLOWLIST: "127.0.0.1" };
  const work = { HEADLESS_SCRIPT: agent, TOOLS: agent, CONCURRENCY: AT_ONCE, WALL_CLOCK_SECS: 20 };
  await using server = await startErrand({ ...settings, ...work }, { cwd: dir });
  using fuzzer = new Fuzzer(server, site.url.href);

  const report: FuzzReport = { apis: {}, findings: [] };
  for (let sent = 0; sent < requests; ) {
    await fuzzer.prepare();
    const roundEnd = Math.min(sent + ROUND, requests);
    const sendSome = async (): Promise<void> => {
      while (sent < roundEnd) {
        const number = sent++;
        const { api, taken, finding } = await fuzzer.send(new Random(seed * 1e9 + number));
        report.apis[api] ??= { taken: 0, refused: 0 };
        report.apis[api][taken ? "taken" : "refused"]++;
        if (finding) report.findings.push(`Request ${number}: ${finding}`);
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, sendSome));
  }
  await fuzzer.prepare();
  const metrics = async (): Promise<string> => (await server.fetch("/metrics")).text();
  const isAtRest = async (): Promise<boolean> => !/^errand_(streams|tasks_running) [^0]/m.test(await metrics());
  await until(isAtRest, "every stream and task to end").catch((error) => report.findings.push(String(error)));
  const lines = server.log().split("\n");
  report.findings.push(...lines.filter((line) => line && !/^\{"level":"(info|warn)"/.test(line)));
  return report;
}
