import { afterAll, describe, expect, test } from "bun:test";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf } from "../tasks/support.ts";
import { fileOf, numbered, onSaveOf, people, resultsOf, startPeopleSite } from "./support.ts";

const server = await startErrand({ CONCURRENCY: 4 });
const errand = { ...server, ...clientOf(server) };
afterAll(() => errand.stop());

async function batch(task, each, more = {}) {
  const finished = await errand.run(task, { each, ...more });
  return { ...finished, ...(await resultsOf(errand, finished.id)) };
}

describe("each row starts clean", () => {
  const APP = `<title>App</title><button onclick="editor.showModal()">New</button>
    <dialog id="editor"><label>Name <input id="field" oninput="dirty = true"></label><button onclick="save()">Save</button><p id="said" role="alert" style="color: #c00"></p></dialog>
    <script>
      let dirty = false;
      onbeforeunload = (event) => { if (dirty) event.preventDefault(); };
      async function save() {
        if (field.value === "Ask") return void confirm("Really?");
        if (field.value === "Popup") window.open("/app");
        const response = await fetch("/save", { method: "POST", body: JSON.stringify({ name: field.value }) });
        if (response.ok) { dirty = false; editor.close(); } else said.textContent = await response.text();
      }
    </script>`;
  const startApp = () => {
    const save = async (request) =>
      (await request.text()).includes("Bad") ? html("That name is taken", { status: 409 }) : "{}";
    return startSite({ "/app": APP, "/save": save });
  };
  const STEPS = "click New, fill Name with {{Name}}, click Save";

  test.each(["/app", "/app#/people"])(
    "at %s, after a modal, an unsaved form, a confirm() and a popup",
    async (path) => {
      const site = startApp();
      const { rows, statuses } = await batch(
        `open ${site.url}${path}, ${STEPS}`,
        people("Bad", "Ada", "Ask", "Bo", "Popup", "Cy"),
      );
      expect(statuses).toEqual(["failed", "succeeded", "failed", "succeeded", "succeeded", "succeeded"]);
      expect(rows[0].error).toContain("That name is taken");
      await site.stop();
    },
  );

  test("rows that open no page start on the one that their context showed", async () => {
    const site = startApp();
    await errand.run(`open ${site.url}/app#/people`, { context_id: "app" });
    const { statuses } = await batch(STEPS, people("Bad", "Ada", "Bo"), { context_id: "app" });
    expect(statuses).toEqual(["failed", "succeeded", "succeeded"]);
    await site.stop();
  });

  test("an empty cell leaves a dropdown as it is", async () => {
    await using site = startPeopleSite({ open: true });
    const task = site.task.replace("click", "select {{Team}} in Team, click");
    await batch(task, "p.csv", { files: [fileOf("p.csv", "Name,Team\nAda,Ops\nBo,\n")] });
    expect(site.saved).toEqual(["Ada in Ops", "Bo"]);
  });

  test("a file's row is the input of errand.run", async () => {
    const more = { tool: "errand.run", args: { code: "return input.Name" }, files: [fileOf("p.csv", "Name\nAda\n")] };
    expect((await batch(undefined, "p.csv", more)).rows[0]).toMatchObject({ status: "succeeded", output: "Ada" });
  });
});

describe("login", () => {
  test("runs once, and again when the session ends at a save or between rows", async () => {
    await using site = startPeopleSite();
    const atSave = onSaveOf("P2", site.signOut);
    site.before = (request) => {
      if (request.path === "/add" && site.saved.length === 3 && site.logins.length === 2) site.signOut();
      return atSave(request);
    };
    const { status } = await batch(site.task, people(...numbered(5)), { login: site.login() });
    expect([status, site.saved, site.logins.length]).toEqual(["succeeded", numbered(5), 3]);
  });

  test.each([
    ["as the option", (site) => [site.task, { login: site.login("stale") }], "not_run"],
    ["as the option, side by side", (site) => [site.task, { login: site.login("stale"), concurrency: 3 }], "not_run"],
    ["in the rows' own steps", (site) => [`${site.login("stale")}, ${site.task}`, {}], "failed"],
    [
      "in the rows' own steps, side by side",
      (site) => [`${site.login("stale")}, ${site.task}`, { concurrency: 3 }],
      "failed",
    ],
  ])("a stale password %s is tried once", async (_, request, first) => {
    await using site = startPeopleSite();
    const [task, more] = request(site);
    const { statuses, error, effect } = await batch(task, people(...numbered(30)), more);
    expect([site.logins.length, statuses.sort()]).toEqual([1, [first, ...Array(29).fill("not_run")]]);
    expect([error, effect]).toEqual([expect.stringContaining("Wrong user or password"), "none"]);
  });

  test("can be a stored flow, for rows of a stored flow, and a retry can bring a better one", async () => {
    await using site = startPeopleSite();
    await errand.run(site.login(), { flow: "hr.login" });
    await errand.run(site.task, { flow: "hr.add", args: { Name: "Ada" }, login: "hr.login" });
    const { id } = await batch(undefined, people("Bo", "Bad", "Cy", "Di"), {
      tool: "hr.add",
      login: site.login("stale"),
    });
    site.before = onSaveOf("Cy", site.signOut);
    const again = await (await errand.post(`/tasks/${id}/retry`, { login: "hr.login" })).json();
    await errand.finished(again.id);
    expect((await resultsOf(errand, again.id)).statuses).toEqual(["succeeded", "failed", "succeeded", "succeeded"]);
    expect(site.saved).toEqual(["Ada", "Bo", "Cy", "Di"]);
  });

  test("one row's own login being refused does not stop another user's", async () => {
    await using site = startPeopleSite();
    const each = [
      { User: "ann", Password: "stale" },
      { User: "bob", Password: "right" },
    ];
    expect((await batch(site.login("{{Password}}", "{{User}}"), each)).statuses).toEqual(["failed", "succeeded"]);
  });

  test("with none, a batch that is signed out stops and says so", async () => {
    await using site = startPeopleSite();
    await errand.run(site.login(), { context_id: "no login" });
    site.before = onSaveOf("P2", site.signOut);
    const { statuses, error } = await batch(site.task, people(...numbered(5)), { context_id: "no login" });
    expect(statuses).toEqual(["succeeded", "failed", "failed", "not_run", "not_run"]);
    expect(error).toContain("has signed Errand out");
  });

  test("serves single tasks: once for a context, again when it ends, and not for a profile that is signed in", async () => {
    await using site = startPeopleSite();
    const add = (Name, more) => errand.run(site.task, { args: { Name }, login: site.login(), ...more });
    await add("Ada", { context_id: "single" });
    await add("Bo", { context_id: "single" });
    expect(site.logins.length).toBe(1);
    site.signOut();
    const read = await errand.run(`open ${site.url}/add, report the text`, {
      login: site.login(),
      context_id: "single",
      save_profile_as: "ann",
    });
    expect([read.output, site.logins.length]).toEqual([expect.stringContaining("Team"), 2]);
    expect(await add("Cy", { profile: "ann" })).toMatchObject({
      status: "succeeded",
      warnings: [expect.stringContaining("no sign-in form")],
    });
    expect(await add("Bad")).toMatchObject({ status: "failed", effect: "none" });
    expect([site.saved, site.logins.length]).toEqual([["Ada", "Bo", "Cy"], 3]);
    const asBob = await add("Di", { context_id: "single", login: site.login("right", "bob") });
    expect([asBob.status, site.saved.includes("Di")]).toEqual(["failed", false]);
  });

  test.each([
    [{ login: "do the usual" }, "plain steps"],
    [{ login: "fill User with {{User}}" }, "no template"],
    [{ login: "no.such" }, "no.such"],
    [{ concurrency: 2 }, 'need "each"'],
    [{ each: [{}], concurrency: 5 }, "concurrency"],
  ])("%j is refused at once", async (more, cause) => {
    expect((await (await errand.post("/tasks", { task: "report the title", ...more })).json()).error.message).toContain(
      cause,
    );
  });
});

describe("stopping and waiting", () => {
  test("max_failures counts rows in a row, and a failed row keeps its receipt and its page", async () => {
    await using site = startPeopleSite({ open: true });
    const { id, statuses, error, receipt } = await batch(site.task, people("Bad1", "Ada", "Bad2", "Bad3", "Bo"), {
      max_failures: 2,
    });
    expect(statuses).toEqual(["failed", "succeeded", "failed", "failed", "not_run"]);
    expect(error).toMatch(/^4 of 5 rows did not succeed \(3 failed, 1 not run\).*max_failures.*Bad3 is not allowed/);
    expect(receipt.map(({ row, step, fields }) => `${row} ${step} ${fields.name}`)).toEqual([
      "1 3 Bad1",
      "2 3 Ada",
      "3 3 Bad2",
      "4 3 Bad3",
    ]);
    const { rows, last_page } = await (await errand.fetch(`/tasks/${id}/trace`)).json();
    expect([last_page, rows[1].last_page]).toEqual([undefined, undefined]);
    expect(rows[2]).toMatchObject({
      receipt: [{ message: "Bad2 is not allowed." }],
      last_page: { text: expect.stringContaining("Bad2 is not") },
    });
    expect((await fetch(rows[2].last_page.screenshot)).headers.get("content-type")).toBe("image/jpeg");
  });

  test("a row of which the site kept a part is unknown, and is not done again", async () => {
    await using site = startPeopleSite({ open: true });
    site.before = onSaveOf("Bo", () => html("Slow down", { status: 429 }));
    const { statuses } = await batch(`${site.task}, fill Name with {{Second}}, click Save`, [
      { Name: "Ada", Second: "Bo" },
    ]);
    expect([statuses, site.saved]).toEqual([["unknown"], ["Ada"]]);
  });

  test.each([
    ["the sign-in page", (site) => site.signOut()],
    ["a 429", () => html("Slow down", { status: 429, headers: { "retry-after": "1" } })],
  ])("a save whose next page is %s is unknown, and is not done again", async (_, happen) => {
    await using site = startPeopleSite({ messages: "session" });
    site.before = ({ path }) => path === "/list" && site.saved.length === 1 && happen(site);
    const { statuses } = await batch(site.task, people("Ada", "Bo"), { login: site.login() });
    expect([statuses, site.saved]).toEqual([
      ["unknown", "succeeded"],
      ["Ada", "Bo"],
    ]);
  });

  test("a 429 at a save is waited out as Retry-After says, and a 503 at a page with backoff", async () => {
    await using site = startPeopleSite({ open: true });
    const times = [];
    const limit = onSaveOf("Bo", () => html("Slow down", { status: 429, headers: { "retry-after": "2" } }));
    site.before = (request) => {
      times.push(performance.now());
      return times.length === 1 ? html("Back soon", { status: 503 }) : limit(request);
    };
    expect((await batch(site.task, people("Ada", "Bo", "Cy"))).status).toBe("succeeded");
    expect([site.saved, times.length]).toEqual([["Ada", "Bo", "Cy"], 9]);
    expect(times[5] - times[4]).toBeGreaterThanOrEqual(2000);
  });

  test("a save that ends in a server's error may have been kept, so its row is unknown", async () => {
    await using site = startPeopleSite({ open: true });
    site.before = ({ name }) => name && html("The mail could not be sent", { status: Number(name) });
    expect((await batch(site.task, people("500", "504", "422"))).statuses).toEqual(["unknown", "unknown", "failed"]);
  });

  test("a site that drops its connections while it restarts is waited for", async () => {
    await using site = startPeopleSite({ open: true });
    let backAt;
    const proxy = createServer((socket) => {
      backAt ??= Date.now() + 1000;
      if (Date.now() < backAt) socket.destroy();
      else pipeline(socket, connect(new URL(site.url).port, "127.0.0.1"), socket, () => {});
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const task = site.task.replace(site.url, `http://127.0.0.1:${proxy.address().port}`);
    expect([(await batch(task, people("Ada", "Bo"))).status, site.saved]).toEqual(["succeeded", ["Ada", "Bo"]]);
    proxy.close();
  });

  test("a Retry-After past max_wait_secs stops the batch at once", async () => {
    await using site = startPeopleSite({ open: true });
    site.before = ({ name }) =>
      name && html("Come back tomorrow", { status: 429, headers: { "retry-after": "86400" } });
    const { statuses, error } = await batch(site.task, people("Ada", "Bo"));
    expect([statuses, error]).toEqual([["failed", "not_run"], expect.stringContaining("Come back tomorrow")]);
  });

  test("a form whose server refuses the connection has sent nothing: its rows are failed and not_run", async () => {
    const site = startPeopleSite();
    const form = `<form method="post" action="/add"><label>Name <input name="name"></label><button>Save</button></form>`;
    const other = startSite({ "/": form.replace("/add", `${site.url}/add`) });
    await site.stop();
    const task = `open ${other.url}, fill Name with {{Name}}, click Save`;
    expect((await batch(task, people(...numbered(4)), { max_wait_secs: 0.2 })).statuses).toEqual([
      "failed",
      "failed",
      "not_run",
      "not_run",
    ]);
    await other.stop();
  });

  test("a row that is canceled while it waits is not_run", async () => {
    await using site = startPeopleSite({ open: true });
    site.before = ({ name }) => name && html("Slow down", { status: 429, headers: { "retry-after": "300" } });
    const id = await errand.submit(site.task, { each: people("Ada") });
    let seen = "";
    for await (const text of (await errand.fetch(`/tasks/${id}/events`)).body.pipeThrough(new TextDecoderStream())) {
      seen += text;
      if (seen.includes("Waiting 300 s")) break;
    }
    await errand.cancel(id);
    expect((await resultsOf(errand, id)).statuses).toEqual(["not_run"]);
  });
});

describe("concurrency", () => {
  const names = numbered(9).map((name, at) => (at % 3 === 2 ? `Bad${name}` : name));
  const good = names.filter((name) => !name.startsWith("Bad"));

  test.each(["answer", "cookie", "session"])("with messages kept in the %s, each row has its own", async (messages) => {
    await using site = startPeopleSite({ messages });
    // A page that follows a save comes late, so that another row's page would take its message.
    site.before = ({ path }) => path === "/list" && Bun.sleep(100);
    const { rows } = await batch(site.task, people(...names), { login: site.login(), concurrency: 4 });
    expect(rows.map(({ Name, status, error }) => [Name, status, /\w+(?= is not allowed)/.exec(error)?.[0]])).toEqual(
      names.map((name) => (good.includes(name) ? [name, "succeeded", undefined] : [name, "failed", name])),
    );
    expect([site.saved.toSorted(), site.logins.length]).toEqual([good.toSorted(), 1]);
  });

  test("a session that ends under rows side by side is renewed once", async () => {
    await using site = startPeopleSite();
    site.before = onSaveOf("P5", site.signOut);
    const { status } = await batch(site.task, people(...numbered(9)), { login: site.login(), concurrency: 3 });
    expect([status, site.saved.toSorted(), site.logins.length]).toEqual(["succeeded", numbered(9), 2]);
  });

  test("saves overlap where the site allows it", async () => {
    await using site = startPeopleSite({ open: true, messages: "cookie" });
    const held = [];
    site.before = async ({ name }) => {
      if (["P6", "P7", "P8"].includes(name))
        await until(() => held.push(name) && new Set(held).size === 3, "three saves at once");
    };
    expect((await batch(site.task, people(...numbered(8)), { concurrency: 3 })).status).toBe("succeeded");
  });
});
