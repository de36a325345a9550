// Success needs evidence: the work is waited for wherever it goes, and its answer is read whatever its status.

import { afterAll, describe, expect, test } from "bun:test";
import { runTask } from "../runners/tasks.ts";
import { startErrand } from "../support/errand.ts";
import { startRawSite } from "./raw-site.ts";

const errand = await startErrand({ CONCURRENCY: 12, MAX_LIVE_CONTEXTS: 30, POLICY_ALLOW_UPLOAD: 1 });
afterAll(() => errand.stop());

const HELPERS = `<script>
  const post = (url, body = "x", more) => fetch(url, { method: "POST", body, ...more });
  const save = (query = "") => post("/save?" + query, JSON.stringify({ name: field.value }));
  const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
  const say = (text, style = "") => document.body.insertAdjacentHTML("beforeend", '<div class=x7 style="' + style + '">' + text + "</div>");
  const RED = "background: #fde8e8", TOAST = "position: fixed; top: 0; right: 0; ";
</script>`;
const app = (code, more = "") =>
  `<main><label>Name <input id=field></label><label>Note <input></label><label>Tag <input></label></main><button id=go>Go</button>${more}
  <script>go.onclick = async () => { ${code} }</script>`;
const text = (body) => `text=${encodeURIComponent(body).replaceAll("'", "%27")}`;
const json = (value) => `type=application/json&${text(JSON.stringify(value))}`;
const SIGN_IN = `<title>Sign in</title><form method=post><input name=user><input name=pw type=password><button>Sign in</button></form>`;
const SOCKET = `<script>const socket = new WebSocket("SOCKET"), ready = new Promise((open) => (socket.onopen = open))</script>`;
const SAVE = "fill Name with Zoë Müller, click Go";

async function run(body, steps = SAVE, pages = {}, more = {}) {
  await using site = await startRawSite({
    "/": `<!doctype html><title>T</title>${HELPERS}${body}`,
    "/login": SIGN_IN,
    ...pages,
  });
  const task = await runTask(errand, `open ${site.url}, ${steps}`, more);
  const stored = site.writes.filter(({ path, status }) => path === "/save" && status < 400);
  return { ...task, stored: stored.length };
}

describe.concurrent("a refusal in HTTP 200 fails in the site's words, and nothing was kept", () => {
  test.each([
    ["success: false", app(`save("${json({ success: false, message: "Name is taken" })}")`), "Name is taken"],
    [
      "an answer on which the page leaves at once",
      app(
        `await (await save("${json({ success: false, message: "Name is taken" })}")).json(); location = "OTHER/next"`,
      ),
      "Name is taken",
    ],
    [
      "a popup whose template the page has to fetch",
      app(`await fetch("/popup.html"); say("The passwords do not match", TOAST)`),
      "do not match",
    ],
    [
      "an error dialog's text under its red title",
      app(`say("<div role=alertdialog><p style='color: red'>Error</p><div><p>That is no torrent</p></div></div>")`),
      "That is no torrent",
    ],
    [
      "a password that is tried with a read",
      `<label>Name <input type=password autocomplete=current-password></label>
      <button onclick="fetch('/me?status=401').then(() => fetch('/popup.html'))">Go</button>`,
      "shows the sign-in form again",
    ],
    [
      "an amber objection from while the form was filled, and a click that sends nothing",
      app("", `<script>field.oninput = () => say("That name already exists.", "color: #b88115")</script>`),
      "already exists",
    ],
    ["errors by field", app(`save("${json({ errors: { name: ["is taken"] } })}")`), "name: is taken"],
    [
      "GraphQL's errors",
      app(`save("${json({ data: null, errors: [{ message: "Name is taken" }] })}")`),
      "Name is taken",
    ],
    [
      "a GraphQL result that is an error",
      app(`save("${json({ data: { add: { __typename: "ConflictError", message: "Name is taken" } } })}")`),
      "Name is taken",
    ],
    ["a red box in any language", app(`await save(); say("Ime je že zasedeno", RED)`), "Ime je že zasedeno"],
    [
      "red in another notation",
      app(`await save(); say("Name is taken", TOAST + "color: oklch(0.58 0.22 27)")`),
      "Name is taken",
    ],
    [
      "a toast that has gone again",
      app(`await save(); say("Name is taken", TOAST + RED); await sleep(400); document.body.lastChild.remove()`),
      "Name is taken",
    ],
    [
      "a hidden box that is shown",
      app("await save(); why.hidden = false", `<p id=why hidden style="color: #c00">The name is already used</p>`),
      "already used",
    ],
    [
      "a message that comes late",
      app(`await save(); setTimeout(() => say("Name is taken", RED), 2000)`),
      "Name is taken",
    ],
    ["an alert", app(`await save(); alert("That name cannot be used")`), "That name cannot be used"],
    [
      "a message in another frame",
      app(
        `await save(); frames[0].document.body.innerHTML = '<p style="' + RED + '">Name is taken'`,
        "<iframe srcdoc=Empty></iframe>",
      ),
      "Name is taken",
    ],
    [
      "a form that comes back",
      `<form method=post action="/save?${text(`<div id=z style="border: 2px solid #d00">Due date is before start</div><input name=n>`)}"><label>Name <input name=n></label><button>Go</button></form>`,
      "Due date is before start",
    ],
    [
      "an error that came during the fill",
      app("", `<script>field.oninput = () => say("That name already exists", RED)</script>`),
      "That name already exists",
    ],
    ["a field that turns red", app(`field.style.border = "1px solid red"; go.focus()`), 'textbox "Name"'],
    [
      "a socket's late reply",
      app(
        `await ready; socket.onmessage = ({ data }) => data === "no" && say("Name is taken", RED); socket.send("/save?ack&ms=1500&text=no&n=" + field.value)`,
        SOCKET,
      ),
      "Name is taken",
    ],
    [
      "a socket that has closed",
      app(
        `socket.send("/save?n=" + field.value)`,
        `${SOCKET}<script>field.oninput = () => ready.then(() => socket.close())</script>`,
      ),
      "connection to its server has closed",
    ],
    ["a fetch that is sent to sign in", app(`save("to=/login")`), "signed out"],
    [
      "a form that is sent to sign in",
      `<form method=post action="/save?to=/login"><label>Name <input name=n></label><button>Go</button></form>`,
      "signed out",
    ],
    [
      "a file that another host refuses",
      app(`fetch("OTHER/put?cors&status=403", { method: "PUT", body: new Blob([field.value]) })`),
      "HTTP 403",
    ],
    ["the only request, named like analytics", app(`post("/api/track?status=422")`), "HTTP 422"],
    ["the only request, a beacon", app(`navigator.sendBeacon("/b?status=422", field.value)`), "HTTP 422"],
    ["a script error after Saving…", app(`say("Saving…"); missing(); save()`), "missing is not defined"],
  ])("%s", async (_, body, words) => {
    expect(await run(body)).toMatchObject({ status: "failed", error: expect.stringContaining(words), effect: "none" });
  });

  test("a red box whose words the page also logs", async () => {
    const body = app(`await save(); say("Ime je že zasedeno", RED); post("/note", "Ime je že zasedeno")`);
    expect(await run(body)).toMatchObject({ status: "failed", error: expect.stringContaining("zasedeno") });
  });

  test("a save after which the page goes to sign in", async () => {
    const task = await run(app(`await save(); location = "/login"`));
    expect(task).toMatchObject({ error: expect.stringContaining("signed out"), effect: "unknown" });
  });

  test("a download that is sent to sign in", async () => {
    const task = await run(`<a download=a.pdf href="/a.pdf?to=/page">Go</a>`, "click Go", {
      "/page": `<!doctype html>${SIGN_IN}`,
    });
    expect(task).toMatchObject({ status: "failed", error: expect.stringContaining("signed out"), artifacts: [] });
  });

  test("a page that throws as it first renders", async () => {
    const { error } = await run(`<div id=root></div><script>throw new Error("no store")</script>`, "report the text");
    expect(error).toMatch(/page is empty.*no store/);
  });

  test("a wrong password, which is in no field of the receipt", async () => {
    const form = `<form method=post action=/login><label>User <input name=user></label><label>Key <input name=k type=password></label><button>Sign in</button></form>`;
    const task = await run(form, "fill User with ann, fill Key with hunter22, click Sign in");
    expect(task).toMatchObject({ status: "failed", effect: "none", receipt: [{ fields: { user: "ann", k: "***" } }] });
  });
});

describe.concurrent("the work is stored before its page goes", () => {
  const worker = `<script>const worker = new Worker("/w.js")</script>`;
  const serviceWorker = `<script>const ready = navigator.serviceWorker.register("/sw.js").then(() => new Promise((on) => (navigator.serviceWorker.oncontrollerchange = on)))
    ready.then(() => say("Installed"))</script>`;
  const pages = {
    "/w.js": `onmessage = ({ data }) => { postMessage("kept"); setTimeout(() => fetch("/save", { method: "POST", body: data }), 4000) }`,
    "/sw.js": `onactivate = (event) => event.waitUntil(clients.claim());
      onfetch = (event) => event.request.method === "POST" && event.respondWith(event.request.text().then((body) => {
        setTimeout(() => fetch(event.request.url, { method: "POST", body }), 4000);
        return new Response("", { status: 202 });
      }))`,
  };
  test.each([
    [
      "a timer, whatever its function is called",
      app(`const removeItem = () => save(); setTimeout(() => removeItem(7), 1000)`),
      "click Go",
    ],
    ["an Undo period", app(`say("<button>Undo</button>"); setTimeout(save, 8000)`), "click Go"],
    [
      "an Undo period, before a link",
      app("setTimeout(() => save('ms=300'), 8000)", "<a href=/next>Next</a>"),
      "click Go, click Next",
    ],
    ["a countdown", app("let n = 8; const t = setInterval(() => --n || (clearInterval(t), save()), 1000)"), "click Go"],
    [
      "a countdown that looks at the clock",
      app(
        "const end = +new Date() + 8000, t = setInterval(() => new Date() >= end && (clearInterval(t), save()), 250)",
      ),
      "click Go",
    ],
    [
      "a queue that is busy with the page's own write",
      app(
        "queue = queue.then(() => save())",
        `<script>let queue = sleep(0); field.onfocus = () => (queue = fetch("/layout?ms=1500", { method: "PUT" }).then(() => sleep(800)))</script>`,
      ),
      SAVE,
    ],
    ["a progress bar", app("go.animate({ color: 'blue' }, 8000).onfinish = () => save()"), "click Go"],
    [
      "a debounce that looks at the clock",
      app(
        "",
        `<script>field.oninput = () => { const due = Date.now() + 20000; setTimeout(function ripe() { Date.now() >= due ? save() : setTimeout(ripe, due - Date.now()) }, 20000) }</script>`,
      ),
      "fill Name with Zoë",
    ],
    [
      "an autosave on the page's own interval",
      app(
        "",
        `<script>let last = ""; setInterval(() => field.value !== last && ((last = field.value), save("ms=300")), 30000)</script>`,
      ),
      "fill Name with Zoë",
    ],
    ["a write after one that is named like analytics", app(`await post("/event?ms=800"); await save("ms=300")`), SAVE],
    ["a worker that syncs later", app("worker.postMessage(field.value)", worker), SAVE],
    ["a service worker that sends later", app("save()", serviceWorker), `wait for Installed, ${SAVE}`],
    [
      "a socket with a slow back end",
      app(`await ready; socket.send("/save?ack&ms=2000&n=" + field.value)`, SOCKET),
      SAVE,
    ],
  ])("%s", async (_, body, steps) => {
    expect(await run(body, steps, pages)).toMatchObject({ status: "succeeded", stored: 1 });
  });

  test("a service worker's own request that is refused", async () => {
    const task = await run(app(`save("status=422")`, serviceWorker), `wait for Installed, ${SAVE}`, pages);
    expect(task).toMatchObject({
      error: expect.stringContaining("HTTP 422"),
      effect: "none",
      receipt: [{ status: 422 }],
    });
  });

  test("Undo comes before the timer that it cancels", async () => {
    const body = app(`window.t = setTimeout(save, 25000); say("<button onclick=clearTimeout(t)>Undo</button>")`);
    expect(await run(body, "click Go, click Undo")).toMatchObject({ status: "succeeded", stored: 0 });
  });

  test.each(["click Go", "download Go"])("a job is polled until its file comes: %s", async (steps) => {
    const polls = `for (let n = 0; n < 6; n++) { await sleep(800); await fetch("/a/7?${json({ state: "running" })}") }`;
    const task = await run(
      app(
        `await post("/a"); ${polls} Object.assign(document.createElement("a"), { href: "/r.csv", download: "" }).click()`,
      ),
      steps,
    );
    expect(task).toMatchObject({ status: "succeeded", artifacts: ["r.csv"] });
  });

  test("a job that fails", async () => {
    const task = await run(
      app(
        `await save("status=202"); await sleep(800); await fetch("/a/7?${json({ state: "failed", error: "Disk full" })}")`,
      ),
    );
    expect(task).toMatchObject({ error: expect.stringContaining("Disk full"), effect: "unknown" });
  });
});

describe.concurrent("these are no refusal", () => {
  test.each(
    [
      ["a warning", app(`await save(); say("This name is unusual", "background: #fff3cd")`)],
      [
        "a red figure in a table",
        app(
          `await save(); say("<table><tr><td>Zoë<td style=color:red>-20.00 EUR<td style=color:red>Payment failed</table>")`,
        ),
      ],
      ["a red Delete button", app(`await save(); say("<button style=background:red>Delete this record</button>")`)],
      ["a red toast that confirms", app(`await save(); say("Item deleted", TOAST + RED)`)],
      [
        "a red box that was there",
        app("await save(); old.outerHTML = old.outerHTML", `<p id=old style="color: red">Your licence has expired</p>`),
      ],
      [
        "a question before it",
        app(
          `say("<p style=color:red>This cannot be undone.<p><button onclick=save()>Yes</button><button>No</button>")`,
        ),
        `${SAVE}, click Yes`,
      ],
      [
        "a record that is named like one",
        app(`await save(); say(field.value)`),
        "fill Name with Error: invalid login, click Go",
      ],
      [
        "a record that was named like one in a prompt",
        app(`const name = prompt("Name"); await post("/save", name); say(name)`),
        "click Go, accept the dialog with Error: invalid login",
      ],
      ["a record whose own status is failed", app(`save("${json({ id: 1, name: "a", status: "failed", at: 1 })}")`)],
      [
        "a persisted query that is sent again in full",
        app(
          `const send = (more) => post("/save?fails=1&status=404", JSON.stringify({ variables: { n: field.value }, hash: "a1", ...more })); (await send()).ok || send({ query: "mutation { add }" })`,
        ),
      ],
      [
        "the error of a query that has nothing to do with the save",
        app(
          `await save(); const reply = await post("/api?${json({ data: null, errors: [{ message: "Search is not set up" }] })}", '{"query": "query { hits }"}');
          say((await reply.json()).errors[0].message, TOAST + RED)`,
        ),
      ],
      [
        "red text that the save itself holds",
        app(`await post("/save", '{"risk": "The team is short"}'); say("The team is short", RED)`),
      ],
      ["a side request that fails", app(`post("/audit?status=500"); save("ms=200")`)],
      ["a side request that stays open", app(`post("/notify?never"); save()`)],
    ].map(([name, body, steps = SAVE]) => [name, body, steps]),
  )("%s", async (_, body, steps) => {
    expect(await run(body, steps)).toMatchObject({ status: "succeeded", stored: 1 });
  });

  test("a search over a socket, whose late result is waited for", async () => {
    const body = `<label>Search <input onkeydown="event.key === 'Enter' && socket.send('/q?ms=1500&text=Found+none&q=' + this.value)"></label>
      ${SOCKET}<script>socket.onmessage = ({ data }) => say(data)</script>`;
    expect((await run(body, "fill Search with lamps, press Enter, report the text")).output).toContain("Found none");
  });

  test("a search by POST that finds nothing", async () => {
    const body = `<label>Search <input onkeydown="event.key === 'Enter' && post('/q?status=404', this.value).then(() => say('No results', RED))"></label>`;
    expect(await run(body, "fill Search with lamps, press Enter")).toMatchObject({ status: "succeeded", receipt: [] });
  });
});

describe.concurrent("a question that the page asks", () => {
  const asking = app(
    `say("<div role=dialog><p>Overwrite the file?</p><button onclick=save()>Yes</button><button>No</button></div>")`,
  );

  test("fails the task if it is left open", async () => {
    const task = await run(asking);
    expect(task).toMatchObject({ status: "failed", effect: "none", error: expect.stringContaining("Overwrite the") });
  });

  test("needs no dialog's role", async () => {
    const body = app(`say("<p>Overwrite the file?</p><button>Yes</button>", "position: absolute; top: 0")`);
    expect(await run(body)).toMatchObject({ status: "failed", error: expect.stringContaining("Overwrite the") });
  });

  test.each(["click Yes", "click No", "report the text", "expect Overwrite"])("may be followed by %s", async (step) => {
    expect((await run(asking, `${SAVE}, ${step}`)).error).toBeUndefined();
  });
});

describe.concurrent("a form's hint, after a redirect to a new address", () => {
  const form = (more = "") =>
    `<form method=post action="/save?to=/edit?id=7"><label>Name <input name=n></label><button>Go</button>${more}</form>`;
  const hinted = form(`<p style="margin-top: 500px">A code must have four digits`);

  test("is a doubt, and never proof that nothing was kept", async () => {
    expect(await run(form(), SAVE, { "/edit": hinted })).toMatchObject({ status: "failed", effect: "unknown" });
  });

  test("is nothing under a box that says the record was saved", async () => {
    const pages = { "/edit": `<p style="background: #fff3cd">The name of ticket 7 was changed</p>${hinted}` };
    expect(await run(form(), SAVE, pages)).toMatchObject({ status: "succeeded", stored: 1 });
  });
});

test.concurrent.each([
  ["'Savings'", "failed"],
  ["this.value", "succeeded"],
])("an inline editor that sends nothing, and then shows %s, has %s", async (shown, status) => {
  const body = `<h1><input aria-label="Name" onkeydown="if (event.key === 'Enter') this.replaceWith(${shown})"></h1>`;
  expect(await run(body, "fill Name with Checking, press Enter")).toMatchObject({ status });
});

describe.concurrent("doubt", () => {
  test("an error that is shown just before the page leaves is no success", async () => {
    const page = app(`await save(); say("Ime je že zasedeno", RED); await sleep(300); location = "/next"`);
    const task = await run(page, SAVE, { "/next": "<h1>People</h1>" });
    expect(task).toMatchObject({ status: "failed", effect: "unknown", error: expect.stringContaining("zasedeno") });
  });

  test("a confirmation that counts no record is no success", async () => {
    const page = app(`await save(); say("The tag was renamed in 0 bookmarks.", "background: #d4edda")`);
    expect(await run(page)).toMatchObject({ status: "failed", error: expect.stringContaining("0 bookmarks") });
  });

  const body = app(`await save(); say("There was a problem with the preview"); say("Zoë is on the list")`);

  test("is an unknown outcome, in the page's words", async () => {
    expect(await run(body)).toMatchObject({
      effect: "unknown",
      error: expect.stringMatching(/outcome is unknown.*problem with the preview/),
    });
  });

  test("stops the next action", async () => {
    expect(await run(body, `${SAVE}, click Go`)).toMatchObject({ status: "failed", stored: 1 });
  });

  test("is settled by an expect", async () => {
    expect(await run(body, `${SAVE}, expect is on the list`)).toMatchObject({ status: "succeeded" });
  });
});

test.concurrent("the receipt, the warnings and the trace show the evidence", async () => {
  const send = `post("/save?token=abc", new URLSearchParams({ name: field.value, csrf_token: "abc" }))`;
  const task = await run(app(`post("/audit?status=500"); await ${send}; say("Saved as no. 7", "background: #d4edda")`));
  expect(task).toMatchObject({
    receipt: [
      {
        step: 3,
        method: "POST",
        url: expect.stringMatching(/save\?token=\*{3}$/),
        status: 200,
        fields: { name: "Zoë Müller", csrf_token: "***" },
        message: "Saved as no. 7",
      },
    ],
    warnings: [expect.stringMatching(/POST .*audit.*HTTP 500/)],
  });
  const { steps } = await (await errand.fetch(`/tasks/${task.id}/trace`)).json();
  expect(steps[2].log).toEqual([
    expect.stringMatching(/audit.*: ignored, since another request carries the work/),
    expect.stringMatching(/save.*\(200\): waited for, since it carries what the task put in/),
  ]);
});

test.concurrent("a task that kept one save of two is partial", async () => {
  const task = await run(
    app(`save(field.value === "Ann" ? "" : "status=422")`),
    "fill Name with Ann, click Go, fill Name with Bob, click Go",
  );
  expect(task).toMatchObject({ effect: "partial", receipt: [{ status: 200 }, { status: 422 }] });
});

test.concurrent("a write that was sent is in the trace after the server is killed during its step", async () => {
  await using site = await startRawSite({ "/": HELPERS + app(`save("never")`) });
  const first = await startErrand();
  const { id } = await (await first.post("/tasks", { task: `open ${site.url}, ${SAVE}` })).json();
  const read = async (server, path = "") => (await server.fetch(`/tasks/${id}${path}`)).json();
  while ((await read(first)).receipt.length === 0) await Bun.sleep(20);
  await first.stop("SIGKILL");
  await using second = await startErrand({}, { cwd: first.cwd });
  while ((await read(second)).status !== "failed") await Bun.sleep(20);
  expect(await read(second)).toMatchObject({ effect: "unknown", receipt: [{ step: 3, method: "POST" }] });
  expect((await read(second, "/trace")).steps.at(-1)).toMatchObject({
    tool: "browser.click",
    ok: false,
    requests: [{ method: "POST" }],
  });
});
