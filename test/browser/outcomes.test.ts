import { afterAll, describe, expect, test } from "bun:test";
import { calls, finish, startProvider } from "../runners/provider.ts";
import { callTool, runTask } from "../runners/tasks.ts";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { framesOf, startScripted } from "../tasks/support.ts";
import { startRawSite } from "./raw-site.ts";

// Nearly all of these only wait, so they run side by side.
const ROOM = { CONCURRENCY: 40, MAX_LIVE_CONTEXTS: 60 };
const provider = await startProvider();
const [errand, strict, scripted, modelled] = await Promise.all([
  startErrand({ ...ROOM, MAX_DOWNLOAD_BYTES: 100_000, POLICY_DOMAIN_ALLOWLIST: "127.0.0.1,localhost,app.localhost" }),
  startErrand({ ...ROOM, NAVIGATION_TIMEOUT_SECS: 3, WRITE_TIMEOUT_SECS: 8 }),
  startScripted({ ...ROOM, TASK_MODE: "browser" }),
  startErrand({ ...ROOM, ...provider.settings("compatible") }),
]);
afterAll(() => Promise.all([errand, strict, scripted, modelled, provider].map((server) => server.stop())));

const HELPERS = `<script>
  const post = (url, body = "x", more) => fetch(url, { method: "POST", body, ...more });
  const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
  const show = (text) => (out.textContent = text);
  const save = (href) => Object.assign(document.createElement("a"), { href, download: "" }).click();
</script><p id="out">Start</p>`;
const button = (code) => `<button id="go">Go</button><script>go.onclick = async () => { ${code} }</script>`;

/** Serves a page at `/`, runs the steps on it as a task, and gives the task with the writes that the site got. */
async function run(body, steps = "click Go, report the title", server = errand, more = {}) {
  await using site = await startRawSite({ "/": `<!doctype html><title>T</title>${HELPERS}${body}` });
  const task = await runTask(server, `open ${site.url}, ${steps}`, more);
  return { ...task, writes: site.writes, files: task.artifacts };
}

const REQUIRED = "<input type=email required aria-label=Email>";

describe.concurrent("slow sites", () => {
  test("an endless request is told, is no failure, and is waited for only once", async () => {
    const task = await run(
      `<a href="/?again">Again</a><script>fetch("/poll?never&t=" + Date.now())</script>`,
      "click Again, report the text",
    );
    expect(task.status).toBe("succeeded");
    const frames = await framesOf(await errand.fetch(`/tasks/${task.id}/events`));
    const steps = frames.map(({ data }) => data).filter(({ tool }) => tool);
    expect(steps.map(({ ms }) => ms > 14_000)).toEqual([true, false, false]);
    for (const { events } of steps) expect(events).toMatchObject([{ type: "request-pending" }]);
  });

  test("a long poll that begins late and has news is waited for only once, also in other contexts", async () => {
    let rounds = 0;
    const site = startSite({
      "/": `<title>T</title><script>
        (async () => { await fetch("/first"); for (let n = 0; ; n++) await (await fetch("/news?since=" + n)).text() })()
      </script>`,
      "/first": () => Bun.sleep(300).then(() => new Response("")),
      // The headers come at once, and every other round has a body.
      "/news": () =>
        new Response(rounds++ % 2 ? "news" : new ReadableStream({ start: (stream) => stream.enqueue(" ") })),
    });
    const slow = [];
    for (let run = 0; run < 3; run++)
      slow.push((await runTask(errand, `open ${site.url}, report the title`)).usage.run_ms > 14_000);
    expect(slow).toEqual([true, false, false]);
    await site.stop();
  });

  test("a JSON-RPC poll is a poll, though each of its calls has a new id", async () => {
    const poll = `for (let id = 0; ; id++) await post("/rpc?ms=200", JSON.stringify({ method: "news", params: [], id }))`;
    const task = await run(button(poll), undefined, errand, { wall_clock_secs: 40 });
    expect(task.status).toBe("succeeded");
  });

  test("the time that a read waits for a connection does not make it endless", async () => {
    const busy = `for (let n = 0; n < 6; n++) fetch("/busy?ms=9000&" + n);`;
    const { writes } = await run(button(`${busy} await fetch("/token?ms=7000"); post("/save")`), "click Go");
    expect(writes).toHaveLength(1);
  });

  test.each([
    ["its API", `<script>fetch("/balance?ms=4000&text=42").then((r) => r.text()).then(show)</script>`, ""],
    [
      "a chain that repeats an address",
      button(`await fetch("/cart?ms=400"); await post("/add?ms=400"); await fetch("/cart?ms=400"); show(42)`),
      "click Go,",
    ],
    [
      "one address by two methods",
      button(
        `await fetch("/cart?ms=800"); await post("/cart?ms=800", null); await sleep(50); await fetch("/cart?ms=800"); await sleep(50); show(42)`,
      ),
      "click Go,",
    ],
    [
      "a job's poll",
      button(`await post("/start"); for (let n = 0; n < 5; n++) { await sleep(700); await fetch("/job/1") } show(42)`),
      "click Go,",
    ],
    [
      "a debounced search",
      `<input aria-label=Find oninput="setTimeout(() => fetch('/find?ms=500').then(() => show(42)), 1200)">`,
      "fill Find with a,",
    ],
    [
      "a load that defers each step by the same timer, as jQuery does",
      `<script>(async () => { for (const path of "abc") { await sleep(0); await sleep(0); await fetch("/" + path + "?ms=900") } show(42) })()</script>`,
      "",
    ],
    [
      "a click that does the same",
      button(
        `for (const path of "abc") { await sleep(0); await sleep(0); await fetch("/" + path + "?ms=900") } show(42)`,
      ),
      "click Go,",
    ],
    ["a frame", `<iframe src="/frame?ms=4000&text=42"></iframe>`, ""],
  ])("a report waits for %s", async (_, body, steps) => {
    expect((await run(body, `${steps} report the text`)).output).toContain("42");
  });

  test("a report waits for a page that polls its popup's end", async () => {
    const popup = `/sign-in?text=${encodeURIComponent("<button onclick=window.close()>Allow</button>")}`;
    const code = `const w = open("${popup}"), t = setInterval(() => w.closed && (clearInterval(t), fetch("/me?ms=500").then(() => show(42))), 1000)`;
    expect((await run(button(code), "click Go, click Allow, report the text")).output).toContain("42");
  });

  test("a direct read waits for what the action before it was told is still loading", async () => {
    await using site = await startRawSite({
      "/": `${HELPERS}${button(`show(await (await fetch("/b?ms=7000&text=Answer")).text())`)}`,
    });
    const context = crypto.randomUUID();
    await callTool(errand, "browser.open", { url: site.url }, context);
    expect(await callTool(errand, "browser.click", { target: "Go" }, context)).toContain("Still loading after 3 s");
    expect(await callTool(errand, "browser.snapshot", {}, context)).toContain("\nAnswer");
  });
});

describe.concurrent("limits", () => {
  test.each([
    ["a form", `<form method=post action="/save?never"><button>Go</button></form>`],
    ["a save", button(`post("/save?never")`)],
    ["a download", `<a href="/save?never" download>Go</a>`],
  ])("%s that is never answered fails as unknown", async (_, body) => {
    const { status, error } = await run(body, "click Go", strict);
    expect([status, error]).toEqual([
      "failed",
      expect.stringMatching(/\/save\?never was sent, and its outcome is unknown/),
    ]);
    expect(error.match(/its outcome is unknown/g)).toHaveLength(1);
  });

  test("a form may take longer than a page", async () => {
    const task = await run(
      `<form method=post action="/save?ms=4500&text=Thanks"><button>Go</button></form>`,
      "click Go, report the text",
      strict,
    );
    expect(task.output).toBe("Thanks");
    const { error } = await run(`<a href="/next?never">Go</a>`, "click Go", strict);
    expect(error).toContain("did not answer within 3 s (ERRAND_NAVIGATION_TIMEOUT_SECS)");
  });

  test("a task that meets its wall clock names the write that is open", async () => {
    const { error } = await run(button(`post("/save?never")`), "click Go", errand, { wall_clock_secs: 12 });
    expect(error).toContain("/save?never was sent, and its outcome is unknown");
  });
});

describe.concurrent("the work ends before its task", () => {
  test.each([
    ["a chain", button(`await fetch("/token?ms=4000"); post("/save")`), "click Go", 1],
    [
      "a slow write, before the next page",
      button(`await post("/a?ms=4000"); post("/save")`),
      "click Go, open about:blank",
      2,
    ],
    [
      "a chain with pauses, beside another site's write",
      button(`post("OTHER/hit"); await fetch("/t"); await sleep(1400); await fetch("/t"); post("/save")`),
      "click Go, open about:blank",
      2,
    ],
    ["a write after a pause", button(`setTimeout(() => post("/save"), 3000)`), "click Go", 1],
    [
      "like writes with pauses",
      button(`for (const row of "abcdef") { await post("/save", row); await sleep(300) }`),
      "click Go",
      6,
    ],
    [
      "a debounced save",
      `<input aria-label=Note oninput="clearTimeout(window.t); t = setTimeout(later, 2000)"><script>const later = () => post("/save")</script>`,
      "fill Note with a",
      1,
    ],
    [
      "a debounced save, before a link",
      `<input aria-label=Note oninput="setTimeout(() => post('/save?ms=300'), 1000)"><a href="/next">Next</a>`,
      "fill Note with a, click Next",
      1,
    ],
    [
      "a write from a frame",
      `<iframe srcdoc="<button onclick=&quot;fetch('/t?ms=3500').then(() => fetch('/save', { method: 'POST' }))&quot;>Go</button>"></iframe>`,
      "click Go",
      1,
    ],
  ])("%s", async (_, body, steps, count) => {
    const { status, error, writes } = await run(body, steps);
    expect([status, error, writes.length]).toEqual(["succeeded", undefined, count]);
  });

  test.each([
    ["a slow one", `<a href="/r.csv?ms=4000" download>Go</a>`, 1],
    ["a slow attachment in a new tab", `<a href="/r.csv?ms=4000&attach" target=_blank>Go</a>`, 1],
    [
      "a slow attachment in a frame",
      `<iframe name=f hidden></iframe><a href="/r.csv?ms=4000&attach" target=f>Go</a>`,
      1,
    ],
    ["the answer to a form", `<form method=post action="/r.csv?ms=500&attach"><button>Go</button></form>`, 1],
    ["eight by timers", button(`for (let n = 0; n < 8; n++) setTimeout(save, n * 300, "/" + n + ".csv")`), 8],
    ["eight in a loop", button(`for (let n = 0; n < 8; n++) { save("/" + n + ".csv"); await sleep(300) }`), 8],
    [
      "four by an interval",
      button(
        `let n = 0; const t = setInterval(() => { save("/" + n + ".csv"); if (++n === 4) clearInterval(t) }, 800)`,
      ),
      4,
    ],
    ["one that a script makes", button(`save(URL.createObjectURL(await (await fetch("/data?ms=3500")).blob()))`), 1],
  ])("downloads: %s", async (_, body, count) => {
    const { status, error, files } = await run(body, "click Go");
    expect([status, error, files.length]).toEqual(["succeeded", undefined, count]);
  });
});

describe.concurrent("an action's failure fails the task", () => {
  test.each(
    [
      [
        "a form that the browser refuses",
        `<form method=post>${REQUIRED}<button>Go</button></form>`,
        /form was not sent: textbox "Email".*@/,
        "fill Email with nope, click Go",
      ],
      [
        "the same by Enter",
        `<form method=post>${REQUIRED}</form>`,
        /form was not sent/,
        "fill Email with nope, press Enter",
      ],
      [
        "the same for a hidden field",
        `<form method=post><input required hidden><button>Go</button></form>`,
        /form was not sent/,
      ],
      [
        "the same in a shadow root",
        `<div><template shadowrootmode=open><form method=post>${REQUIRED}<button>Go</button></form></template></div>`,
        /form was not sent/,
      ],
      [
        "the same by a script's check",
        `<form novalidate onsubmit="event.preventDefault(); checkValidity() && post('/save')">${REQUIRED}<button>Go</button></form>`,
        /form was not sent/,
      ],
      [
        "a form that the page's own script refuses",
        `<form onsubmit="event.preventDefault(); this[0].ariaInvalid = true"><input aria-label=Email aria-describedby=why><p id=why>Taken</p><button>Go</button></form>`,
        /form was not sent: textbox "Email": Taken/,
      ],
      [
        "a form that the site shows again, with an error",
        `<form method=post action="/save?text=${encodeURIComponent("<div class=flash-error>Wrong password</div><input name=user>")}"><input name=user><button>Go</button></form>`,
        /site refused the form.*Wrong password/,
      ],
      [
        "a form whose script is told no with HTTP 200",
        `<form onsubmit="event.preventDefault(); post('/save').then(() => (why.textContent = 'Too much'))"><input><p id=why class=error></p><button>Go</button></form>`,
        /site refused the form.*Too much/,
      ],
      [
        "a write from a worker",
        `<script>const worker = new Worker(URL.createObjectURL(new Blob(["onmessage = () => fetch(origin + '/save?status=500&ms=1500', { method: 'POST' })"])))</script>${button("worker.postMessage(1)")}`,
        /HTTP 500/,
      ],
      [
        "one large row of two",
        button(`for (const size of [100_000, 100_001]) await post("/save?fails=1", "x".repeat(size))`),
        /HTTP 503/,
      ],
      [
        "a form whose error page redirects",
        `<form method=post action="/save?status=500&text=${encodeURIComponent("<script>location = '/next'</script>")}"><button>Go</button></form>`,
        /HTTP 500/,
      ],
      ["a refused fetch", button(`post("/save?status=500")`), /POST .*\/save.*HTTP 500/],
      [
        "a refused XMLHttpRequest",
        button(`const x = new XMLHttpRequest(); x.open("DELETE", "/item?status=403"); x.send()`),
        /DELETE .*HTTP 403/,
      ],
      ["a slow refusal", button(`post("/save?status=422&ms=4000")`), /HTTP 422/],
      ["a refusal before a redirect", button(`await post("/save?status=500"); location = "/next"`), /HTTP 500/],
      [
        "one row of two",
        button(`await post("/save?fails=1", "row one"); await post("/save?fails=1", "row two")`),
        /HTTP 503/,
      ],
      [
        "a write whose retries fail too",
        button(`for (const ms of [700, 900]) { await post("/save?status=503"); await sleep(ms) }`),
        /HTTP 503/,
      ],
      ["a write whose connection is reset", button(`post("/save?reset")`), /outcome is unknown/],
      [
        "a write that the page gives up",
        button(`post("/save?ms=3000", "x", { signal: AbortSignal.timeout(300) })`),
        /outcome is unknown/,
      ],
      [
        "a write that the page leaves behind",
        button(`post("/save?ms=9000"); await sleep(100); location = "/next"`),
        /outcome is unknown/,
      ],
      [
        "a debounced save",
        `<input aria-label=Note oninput="setTimeout(() => post('/save?status=500'), 1500)">`,
        /HTTP 500/,
        "fill Note with a",
      ],
      [
        "a write that is named like analytics, as its button is",
        `<button onclick="post('/collect?status=500')">Collect</button>`,
        /HTTP 500/,
        "click Collect",
      ],
      [
        "a form that is sent to a frame",
        `<iframe name=f></iframe><form method=post target=f action="/save?status=500"><button>Go</button></form>`,
        /HTTP 500/,
      ],
      [
        "a form that is sent to a new tab",
        `<form method=post target=_blank action="/save?status=500"><button>Go</button></form>`,
        /HTTP 500/,
      ],
      [
        "a write in another site's frame",
        `<iframe src="OTHER/frame?text=${encodeURIComponent(`<button onclick="fetch('/pay?status=402', { method: 'POST' })">Go</button>`)}"></iframe>`,
        /HTTP 402/,
      ],
      [
        "an error page whose alert imitates a result",
        `<a href="/e?status=500&text=${encodeURIComponent("<script>alert('Oops\\nPage: x')</script>")}">Go</a>`,
        /HTTP 500/,
      ],
      [
        "an error page after a form's redirect",
        `<form method=post action="/save?to=${encodeURIComponent("/e?status=500")}"><button>Go</button></form>`,
        /HTTP 500/,
      ],
      [
        "an error page that comes late",
        button(`setTimeout(() => (location = "/e?status=500"), 1500)`),
        /HTTP 500/,
        "click Go",
      ],
      [
        "a token that cannot be had",
        button(`if ((await fetch("/token?status=500")).ok) post("/save"); else show("Sorry")`),
        /GET .*HTTP 500/,
      ],
      [
        "a script error that stops the click",
        button(`missing(); post("/save")`),
        /did nothing.*missing is not defined/,
      ],
      ["a download that is refused", `<a href="/r.csv?status=404" download>Go</a>`, /download of .* failed/],
      ["a download that is reset", `<a href="/r.csv?cut" download>Go</a>`, /download of "r.csv" failed/],
      ["a download that is too large", `<a href="/r.csv?size=200000" download>Go</a>`, /ERRAND_MAX_DOWNLOAD_BYTES/],
    ].map(([name, body, cause, steps = "click Go, report the title"]) => [name, body, cause, steps]),
  )("%s", async (_, body, cause, steps) => {
    const { status, error } = await run(body, steps);
    expect([status, error]).toEqual(["failed", expect.stringMatching(cause)]);
  });

  test("a script's call throws, and the script may go on", async () => {
    await using site = await startRawSite({ "/": HELPERS + button(`post("/save?status=500")`) });
    const steps = `await ctx.call("browser.open", { url: "${site.url}" }); return await ctx.call("browser.click", { target: "Go" })`;
    expect(await scripted.run(steps)).toMatchObject({ status: "failed", error: expect.stringContaining("HTTP 500") });
    const task = await scripted.run(`${steps}.catch(() => "handled")`);
    expect(task.output).toBe("handled");
    const frames = await framesOf(await scripted.fetch(`/tasks/${task.id}/events`));
    expect(frames.find(({ data }) => data.tool === "browser.click").data).toMatchObject({
      ok: false,
      url: `${site.url}/`,
      events: [{ type: "request-failed", write: true }],
      writes: [{ method: "POST", url: `${site.url}/save?status=500`, status: 500 }],
    });
  });

  test("a direct caller is told, and a later task in its context does not fail for it", async () => {
    await using site = await startRawSite({
      "/": HELPERS + button(`await post("/a?status=500"); post("/b?status=500&ms=5000")`),
    });
    const context = crypto.randomUUID();
    await callTool(errand, "browser.open", { url: site.url }, context);
    expect(await callTool(errand, "browser.click", { target: "Go" }, context)).toMatch(
      /POST .*\/a\?status=500 \(HTTP 500\).*Still loading after 3 s: POST/s,
    );
    expect((await runTask(errand, "report the title", { context_id: context })).status).toBe("succeeded");
  });

  test("a model cannot finish as done over a failure that it has not seen", async () => {
    await using site = await startRawSite({
      "/": HELPERS + button(`await fetch("/token?ms=4500"); post("/save?status=500")`),
    });
    provider.script(calls(["browser_click", { target: "Go" }]), finish("Saved"), finish("It was refused", "failed"));
    expect((await runTask(modelled, `Save on ${site.url}`)).error).toBe("It was refused");
    expect(provider.requests.map(({ text }) => text.includes("HTTP 500"))).toEqual([false, false, true]);
  });
});

describe.concurrent("noise is no failure", () => {
  test.each([
    [
      "analytics",
      button(
        `post("/analytics?status=500"); post("/api/v1/track?never"); navigator.sendBeacon("/b?status=500"); post("/save")`,
      ),
    ],
    [
      "another site's requests",
      button(
        `post("OTHER/x?status=500").catch(() => {}); post("OTHER/y?never", "x", { keepalive: true }); post("/save")`,
      ),
    ],
    [
      "a missing image and a failed read",
      button(`new Image().src = "/i?status=404"; fetch("/tips?status=500"); post("/save")`),
    ],
    ["a script error that stopped nothing", button(`post("/save"); missing()`)],
    [
      "the page's own heartbeat",
      `<script>setInterval(() => post("/alive?status=500&ms=50"), 100)</script>${button(`post("/save?ms=600")`)}`,
    ],
    ["a POST of the load", `<script>post("/session?status=401")</script>${button(`post("/save")`)}`],
    ["an event stream", button(`new EventSource("/s?never"); post("/save")`)],
    [
      "a retry of a large body",
      button(`const body = "x".repeat(100_000); (await post("/save?fails=1", body)).ok || post("/save?fails=1", body)`),
    ],
    [
      "a retry of a large body, which the network tells of before the busy page does",
      button(
        `const send = () => { const sent = post("/save?fails=1", "x".repeat(100_000)); for (const end = Date.now() + 200; Date.now() < end; ); return sent }; (await send()).ok || send()`,
      ),
    ],
    ["a retry at once", button(`(await post("/save?fails=1")).ok || post("/save?fails=1")`)],
    ["retries with backoff", button(`for (let ms = 800; !(await post("/save?fails=2")).ok; ms *= 2) await sleep(ms)`)],
    [
      "a retry with a new token",
      button(
        `await post("/save?fails=1&status=401", "old"); await fetch("/token"); post("/save?fails=1&status=401", "new")`,
      ),
    ],
    [
      "a write that a newer one replaces",
      button(
        `const first = new AbortController(); post("/save?ms=500", "a", { signal: first.signal }).catch(() => {}); await sleep(50); first.abort(); post("/save?ms=500", "ab")`,
      ),
    ],
    [
      "a red box that was there before",
      `<p class=alert-danger>Danger</p><form method=post action="/save?text=${encodeURIComponent("<p class=alert-danger>Danger</p><input name=user>")}"><input name=user><button>Go</button></form>`,
    ],
    [
      "a form that is emptied once it is sent",
      `<form onsubmit="event.preventDefault(); post('/save').then(() => { this[0].value = ''; this[0].ariaInvalid = true })"><input value=a><button>Go</button></form>`,
    ],
    ["an answer with no content", `<form method=post action="/save?status=204"><button>Go</button></form>`],
    ["a write beside a link", `<a href="/next?ms=200" onclick="post('/save?ms=9000')">Go</a>`],
    [
      "a write that outlives its page",
      button(`post("/save?ms=9000", "x", { keepalive: true }); await sleep(200); location = "/next"`),
    ],
    [
      "a write as the page goes",
      `<script>onbeforeunload = () => void post("/unlock?never")</script>${button(`await post("/save"); location = "/next"`)}`,
    ],
    [
      "a draft of an invalid form",
      `<form method=post action=/save onclick="checkValidity()">${REQUIRED}<button formnovalidate>Go</button></form>`,
    ],
  ])("%s", async (_, body) => {
    const task = await run(body);
    expect([task.status, task.error, task.writes.some(({ path }) => path === "/save")]).toEqual([
      "succeeded",
      undefined,
      true,
    ]);
    expect(await (await errand.fetch(`/tasks/${task.id}/events`)).text()).not.toContain("request-pending");
  });

  test("a check of a field as one types", async () => {
    const { status } = await run(`<form oninput="reportValidity()">${REQUIRED}</form>`, "fill Email with ann");
    expect(status).toBe("succeeded");
  });
});

test.concurrent("every way of opening reads an address alike", async () => {
  const site = startSite({ "/": () => html("<title>Here</title>") });
  const context = crypto.randomUUID();
  expect(await callTool(errand, "browser.tabs", { open: `127.0.0.1:${site.port}` }, context)).toContain('"Here"');
  expect(await callTool(errand, "browser.open", { url: `app.localhost:${site.port}` }, context)).toContain('"Here"');
  site.stop();
});
