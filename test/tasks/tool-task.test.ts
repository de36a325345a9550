import { afterAll, describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { readRows } from "../../src/files/rows.ts";
import { argumentsOfRow } from "../../src/tasks/tool-task/arguments.ts";
import { startNats } from "../fleet/nats.ts";
import { SHORT_LEASE, startFleet } from "../fleet/support.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { framesOf, startGate, startScripted } from "./support.ts";

const TOOLS = join(
  tempDir({
    "tools.ts": `export const tools = [
  {
    name: "t.add",
    description: "Adds a person",
    input: {
      type: "object",
      properties: { first_name: { type: "string" }, age: { type: "integer" }, active: { type: "boolean" } },
      required: ["first_name"],
      additionalProperties: false,
    },
    handler(args) {
      if (args.first_name === "Bad") throw new Error("No such name");
      return args;
    },
  },
  {
    name: "t.pay",
    description: "Posts to an address, and saves a receipt",
    async handler({ url }, ctx) {
      await fetch(url, { method: "POST", signal: ctx.signal });
      await ctx.saveFile("receipt.txt", url);
      return process.pid;
    },
  },
  { name: "t.ask", description: "Asks", handler: ({ about }, ctx) => ctx.ask(about) },
  { name: "t.bytes", description: "Gives bytes", handler: () => Uint8Array.of(1, 2) },
  { name: "t.read", description: "Reads", handler: ({ name }, ctx) => Bun.file(ctx.workspaceDir + "/" + name).text() },
];`,
  }),
  "tools.ts",
);

const errand = await startScripted({ TOOLS });
const gate = startGate();
afterAll(async () => {
  gate[Symbol.dispose]();
  await errand.stop();
});

const submit = (body, server = errand) => server.submit(undefined, body);
const run = (body) => errand.run(undefined, body);
const fileOf = (name, content) => ({ name, base64: Buffer.from(content).toBase64() });
const rowsIn = (path) => readRows({ path, name: "results.csv" }, new AbortController().signal);
const download = async (id, name, server = errand) => (await server.fetch(`/tasks/${id}/artifacts/${name}`)).text();
const resultsOf = async (id, server) =>
  rowsIn(join(tempDir({ csv: await download(id, "results.csv", server) }), "csv"));
const statusesOf = async (id, server) => (await resultsOf(id, server)).map(({ status }) => status);

/** Rows for t.pay. The one at `heldAt` waits at the gate. */
function payments(count, heldAt) {
  const names = Array.from({ length: count }, () => crypto.randomUUID());
  for (const name of names) if (name !== names[heldAt]) gate.open(name);
  return {
    body: { tool: "t.pay", each: names.map((name) => ({ url: gate.url(name) })) },
    held: () => gate.reached(names[heldAt]),
    release: () => gate.open(names[heldAt]),
    made: () => names.map((name) => gate.arrivals.filter((arrived) => arrived === name).length),
  };
}

describe("a tool as a task", () => {
  test("has an id, a step and an output, on a server whose tasks are a script's", async () => {
    const args = { first_name: "Ada" };
    const task = await run({ tool: "t.add", args });
    expect(task).toMatchObject({ status: "succeeded", output: args, usage: { steps: 1 } });
    expect(await run({ tool: "t.add", args: { first_name: "Bad" } })).toMatchObject({
      error: "No such name",
      attempts: 1,
    });
    expect((await run({ tool: "t.bytes" })).artifacts).toEqual(["t.bytes.bin"]);
  });

  test("can ask, and be canceled", async () => {
    const id = await submit({ tool: "t.ask", args: { about: "Sure?" } });
    expect((await errand.reach(id, "input_required")).question).toBe("Sure?");
    expect((await (await errand.cancel(id)).json()).status).toBe("canceled");
  });

  test.each([
    [{ tool: "t.none" }, 400, "Unknown tool"],
    [{ tool: "t.add", args: {} }, 400, "first_name"],
    [{ tool: "t.add", task: "x" }, 400, "not both"],
    [{ task: "{{x}}", each: [{}] }, 400, "{{x}} has no value in row 1"],
    [{ tool: "t.add", each: [] }, 400, "no rows"],
    [{ tool: "t.add", each: [1] }, 400, "each.0"],
    [{ tool: "t.add", each: Array(10_001).fill({}) }, 413, "at most 10000 rows"],
    [{ tool: "t.add", each: "a.csv", files: [fileOf("b.csv", "")] }, 400, "files: b.csv"],
    [{ task: "x", files: [{ name: "a" }] }, 400, "exactly one of base64 and url"],
    [{ task: "x", files: [{ name: "a", base64: "***" }] }, 400, "files.0.base64"],
    [{ task: "x", files: [{ url: "ftp://127.0.0.1/a" }] }, 400, "http(s) URL"],
    [{ task: "x", webhook: { url: "nowhere" } }, 400, "webhook"],
  ])("bad request %# is refused before any work", async (body, status, cause) => {
    const response = await errand.post("/tasks", body);
    expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringContaining(cause)]);
  });

  test("a webhook gets the task at each change of status, once however often it was sent", async () => {
    const posts = [];
    const hook = startSite({
      "/": async (request) => {
        posts.push([request.headers.get("authorization"), await request.json()]);
        return "ok";
      },
    });
    const body = { tool: "t.add", args: { first_name: "Ada" }, webhook: { url: hook.url, token: "t0k" } };
    const send = async () => (await errand.post("/tasks", body, { "idempotency-key": "hook" })).json();
    const [{ id }] = await Promise.all([send(), send()]);
    await until(() => posts.length >= 2);
    expect(posts).toMatchObject([
      ["Bearer t0k", { id, status: "running" }],
      ["Bearer t0k", await errand.get(id)],
    ]);
    await hook.stop();
  });

  test("over A2A it takes asTask; a direct call is logged, and refuses a webhook or each", async () => {
    const send = (data, metadata, configuration) =>
      errand.rpc("message/send", {
        message: { role: "user", messageId: crypto.randomUUID(), parts: [{ kind: "data", data }], metadata },
        configuration,
      });
    const call = { tool: "t.add", args: { first_name: "Private" } };
    const { result } = await send(call, { asTask: true });
    expect([result.kind, (await errand.get(result.id)).output]).toEqual(["task", call.args]);
    expect((await send({ ...call, each: [{}, {}] }, { asTask: true })).result.status.message.parts[0].text).toStartWith(
      "2 of 2",
    );

    const pushNotificationConfig = { url: gate.url("unused") };
    for (const { error } of [await send(call, {}, { pushNotificationConfig }), await send({ ...call, each: [{}] })]) {
      expect(error).toMatchObject({ code: -32602, message: expect.stringContaining("asTask") });
    }
    expect((await send(call)).result.kind).toBe("message");
    await until(() => /"tool":"t.add".*direct tool call succeeded/.test(errand.log()));
    expect(errand.log()).not.toContain("Private");
  });
});

describe("each", () => {
  test("a failed row does not stop the rest, and the task fails with a count", async () => {
    const each = [{ first_name: "Ada" }, { first_name: "Bad" }, { age: 3 }, { first_name: "Cy", age: 9 }];
    const task = await run({ tool: "t.add", args: { age: 1 }, each });
    expect(task).toMatchObject({
      status: "failed",
      error: "2 of 4 rows did not succeed (2 failed). See results.csv.",
      rows: { total: 4, succeeded: 2, failed: 2, unknown: 0 },
      artifacts: ["results.csv"],
    });
    expect(await resultsOf(task.id)).toMatchObject([
      { first_name: "Ada", age: "", status: "succeeded", output: '{"age":1,"first_name":"Ada"}', error: "" },
      { first_name: "Bad", age: "", status: "failed", output: "", error: "No such name" },
      { first_name: "", age: "3", status: "failed", output: "", error: expect.stringContaining("first_name") },
      { first_name: "Cy", age: "9", status: "succeeded", output: '{"age":9,"first_name":"Cy"}', error: "" },
    ]);
    const frames = await framesOf(await errand.fetch(`/tasks/${task.id}/events`));
    expect(frames.filter(({ event }) => event === "row").map(({ data }) => data.row)).toEqual([1, 2, 3, 4]);
  });

  test("a spreadsheet as people save it gives typed arguments, and its results can be sent back", async () => {
    const csv = Buffer.from("First Name;AGE;Active;Notes\r\nZo\xeb;31;TRUE;new\r\n007;;false;\r\n", "latin1");
    const undeclared = await run({ tool: "t.add", each: "p.csv", files: [fileOf("p.csv", csv)] });
    expect([undeclared.error, undeclared.usage.steps]).toEqual([expect.stringContaining("not UTF-8"), 0]);
    const first = await run({
      tool: "t.add",
      each: "people.csv",
      files: [fileOf("other.txt", ""), { ...fileOf("people.csv", csv), media_type: "text/csv; charset=windows-1252" }],
    });
    const outputs = [
      { first_name: "Zoë", age: 31, active: true },
      { first_name: "007", active: false },
    ];
    expect((await resultsOf(first.id)).map(({ output }) => JSON.parse(output))).toEqual(outputs);
    const files = [fileOf("results.csv", await download(first.id, "results.csv"))];
    const again = await run({ tool: "t.add", each: "results.csv", files });
    expect(again.output).toBe("2 of 2 rows succeeded. See results.csv.");
    expect((await resultsOf(again.id)).map(({ output }) => JSON.parse(output))).toEqual(outputs);
  });

  test("a number's separators are decided by its column, or no row runs", async () => {
    const add = (csv) => run({ tool: "t.add", each: "p.csv", files: [fileOf("p.csv", csv)] });
    const decided = await add("People\n\nfirst_name;age\n1.200;1.200\nBo;12,00");
    expect((await resultsOf(decided.id)).map(({ output }) => JSON.parse(output))).toEqual([
      { first_name: "1.200", age: 1200 },
      { first_name: "Bo", age: 12 },
    ]);
    expect(decided.warnings).toEqual([expect.stringContaining("row 1 (People)")]);
    const refused = await add("first_name;age\nBo;12\nAda;1.200");
    expect([refused.error, refused.usage.steps]).toEqual([expect.stringContaining("could be 1.200 or 1200"), 0]);
  });

  test("a column that may be a misspelt argument fails its rows", async () => {
    const { id } = await run({ tool: "t.add", each: "p.csv", files: [fileOf("p.csv", "first_name,aeg\nAda,3\n")] });
    expect((await resultsOf(id))[0].error).toContain("aeg");
  });

  test("a cell for a text argument is never changed, and one for a number is that number or stays text", () => {
    const input = { properties: { text: { type: "string" }, number: { type: "number" } }, required: ["text"] };
    const property = fc.property(fc.string(), fc.integer(), fc.bigInt({ min: 2n ** 53n }), (text, number, huge) => {
      expect(argumentsOfRow({ Text: text, Number: `${number}` }, {}, input)).toEqual({ text, number });
      expect(argumentsOfRow({ number: `${huge}` }, {}, input)).toEqual({ number: `${huge}` });
    });
    fc.assert(property, { seed: 3 });
  });

  test.concurrent("the wall clock is for each row", async () => {
    const { body, made } = payments(3, 1);
    const { id, attempts } = await run({ ...body, wall_clock_secs: 2 });
    expect(await resultsOf(id)).toMatchObject([
      { status: "succeeded", files: "receipt.txt" },
      { status: "unknown", error: expect.stringContaining("wall clock limit of 2 s") },
      { status: "succeeded", files: "receipt-2.txt" },
    ]);
    expect([made(), attempts]).toEqual([[1, 1, 1], 1]);
  });

  test("a canceled task says how far it got", async () => {
    const { body, held, made } = payments(3, 1);
    const id = await submit(body);
    await held();
    await errand.cancel(id);
    expect([await statusesOf(id), made()]).toEqual([
      ["succeeded", "unknown", "not_run"],
      [1, 1, 0],
    ]);
  });

  test.concurrent.each([
    ["goes on", {}, ["succeeded", "unknown", "succeeded"], [1, 1, 1]],
    ["stops, with no_retry", { no_retry: true }, ["succeeded", "unknown", "not_run"], [1, 1, 0]],
  ])("after a crash the row in flight is unknown, and the task %s", async (_, more, statuses, counts) => {
    const settings = { TOOLS, DATA_DIR: tempDir() };
    const first = await startScripted(settings);
    const { body, held, made } = payments(3, 1);
    const id = await submit({ ...body, ...more }, first);
    await held();
    await first.stop("SIGKILL");
    await using second = await startScripted(settings);
    expect((await second.finished(id)).status).toBe("failed");
    expect([await statusesOf(id, second), made()]).toEqual([statuses, counts]);
    expect(await download(id, "receipt.txt", second)).toBe(body.each[0].url);
  });

  test.concurrent("a server that is asked to stop does so between two rows", async () => {
    const settings = { TOOLS, DATA_DIR: tempDir(), SHUTDOWN_GRACE_SECS: 50 };
    const first = await startScripted(settings);
    const { body, held, release, made } = payments(3, 1);
    const id = await submit(body, first);
    await held();
    const stopped = first.stop();
    await until(async () => !(await first.fetch("/readyz")).ok);
    release();
    await stopped;
    expect(made()).toEqual([1, 1, 0]);
    await using second = await startScripted(settings);
    expect([(await second.finished(id)).status, made()]).toEqual(["succeeded", [1, 1, 1]]);
  });

  test.concurrent("in a fleet, another node goes on with the rows and their files", async () => {
    const nats = await startNats();
    {
      await using fleet = await startFleet(nats, 1, { TOOLS, ...SHORT_LEASE });
      const { body, held, made } = payments(3, 1);
      const id = await submit(body, fleet.nodes[0]);
      await held();
      const [other] = await Promise.all([fleet.join(), fleet.nodes[0].stop("SIGKILL")]);
      expect((await other.finished(id)).error).toStartWith("1 of 3 rows did not succeed (1 unknown)");
      expect([await statusesOf(id, other), made()]).toEqual([
        ["succeeded", "unknown", "succeeded"],
        [1, 1, 1],
      ]);
      const receipts = [await download(id, "receipt.txt", other), await download(id, "receipt-2.txt", other)];
      expect(receipts).toEqual([body.each[0].url, body.each[2].url]);
    }
    await nats.stop();
  });
});

describe("files come in", () => {
  const postForm = (fields) => {
    const body = new FormData();
    for (const [name, value] of fields) body.append(name, value);
    return errand.fetch("/tasks", { method: "POST", body });
  };
  const people = new File(["first_name\nAda\nBo\n"], "people.csv");

  test("as base64 and by URL", async () => {
    const site = startSite({ "/p.csv": "first_name\nAda\n" });
    const files = [fileOf("../é.txt", "héllo"), { url: `${site.url}/p.csv` }];
    expect((await run({ tool: "t.read", args: { name: "é.txt" }, files })).output).toBe("héllo");
    expect((await run({ tool: "t.add", each: "p.csv", files })).rows.succeeded).toBe(1);
    await site.stop();
  });

  test.each([
    [[["each", people]]],
    [
      [
        ["each", "people.csv"],
        ["files", people],
      ],
    ],
    [[["each", '[{"first_name": "Ada"}, {"first_name": "Bo"}]']]],
  ])("in a multipart form, whose other fields get their types (%#)", async (fields) => {
    const more = [
      ["tool", "t.add"],
      ["args", '{"age": 5}'],
      ["no_retry", "true"],
      ["context_id", "12"],
    ];
    const task = await errand.finished((await (await postForm([...more, ...fields])).json()).id);
    expect([task.context_id, (await resultsOf(task.id))[1].output]).toEqual(["12", '{"age":5,"first_name":"Bo"}']);
  });

  test("a bad form is refused with its cause", async () => {
    const broken = errand.fetch("/tasks", {
      method: "POST",
      body: "x",
      headers: { "content-type": "multipart/form-data" },
    });
    for (const [sent, cause] of [
      [broken, "not a valid multipart form"],
      [
        postForm([
          ["task", "a"],
          ["task", "b"],
        ]),
        "task twice",
      ],
      [
        postForm([
          ["task", "a"],
          ["polcy", "{}"],
        ]),
        "polcy",
      ],
      [
        postForm([
          ["task", "a"],
          ["wall_clock_secs", "soon"],
        ]),
        "wall_clock_secs",
      ],
      [
        postForm([
          ["task", "a"],
          ["f", new File([Buffer.alloc(2 ** 25)], "big")],
        ]),
        "at most",
      ],
    ]) {
      expect((await (await sent).json()).error.message).toContain(cause);
    }
  });

  test.concurrent("with errand run, which saves what is new and not the files that it sent", async () => {
    const cwd = tempDir({ "in/p.csv": "name\na.txt\nb.txt\n", "a.txt": "one", "in/b.txt": "two" });
    const errandRun = (...args) => runErrand(["run", ...args], { cwd, settings: { TOOLS, TASK_MODE: "tools" } });
    const files = ["--file", "a.txt", "--file", "in/b.txt"];
    expect((await errandRun("--tool", "t.read", "--each", "in/p.csv", ...files, "--out", "out")).code).toBe(0);
    expect((await rowsIn(join(cwd, "out/results.csv"))).map(({ output }) => output)).toEqual(["one", "two"]);
    expect(readdirSync(join(cwd, "out")).filter((name) => !name.endsWith(".json"))).toEqual(["results.csv"]);
    expect(await errandRun("x", "--file", "in")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Cannot send in"),
    });
  });
});
