// Pages that save one typed value: by a random transport, after a random delay, and refused in a random way.

/** Names that say nothing, or the wrong thing, about what a function does. */
const NAMES = ["a", "$t", "_0x3f", "removeItem", "closeDialog", "hideToast", "clearAll", "save", "track"];
const WORDS = ["Name is taken", "Ime je že zasedeno", "Der Eintrag wurde abgelehnt", "Over the limit of 5"];
const LOOKS = ["background:#fee2e2", "border-left:4px solid #d63638", "position:fixed;top:0;color:crimson"];
const JSON_REFUSALS = [
  (message) => ({ success: false, message }),
  (message) => ({ error: message }),
  (message) => ({ data: null, errors: [{ message }] }),
  (message) => ({ data: { add: { userErrors: [{ message }] } } }),
];

const post = (url, body = "value") => `fetch("${url}", { method: "POST", body: ${body} }).then((r) => r.text())`;

/** Each gives the code that sends `value` and resolves to the answer's text, and what else the site needs for it. */
const TRANSPORTS = {
  fetch: (url) => ({ send: post(url, "JSON.stringify({ email: value })") }),
  graphql: (url) => ({
    send: post(url, `JSON.stringify({ query: "mutation ($e: String) { add(e: $e) }", variables: { e: value } })`),
  }),
  "another host": (url) => ({ send: post(`OTHER${url}&cors`) }),
  socket: (url) => ({
    setup: `const socket = new WebSocket("SOCKET"), ready = new Promise((open) => (socket.onopen = open));`,
    send: `ready.then(() => new Promise((reply) => { socket.onmessage = ({ data }) => reply(data); socket.send("${url}&e=" + value) }))`,
  }),
  worker: (url, pauseMs) => ({
    setup: `const worker = new Worker("/w.js");`,
    send: "new Promise((reply) => { worker.onmessage = ({ data }) => reply(data); worker.postMessage(value) })",
    pages: { "/w.js": `onmessage = ({ data: value }) => setTimeout(() => ${post(url)}.then(postMessage), ${pauseMs})` },
  }),
  "service worker": (url, pauseMs) => ({
    setup: `const ready = navigator.serviceWorker.register("/sw.js").then(() => new Promise((on) => (navigator.serviceWorker.oncontrollerchange = on)));
      go.disabled = true; ready.then(() => { go.disabled = false; show("Installed") });`,
    waitsFor: "Installed",
    send: post(url),
    pages: {
      "/sw.js": `onactivate = (event) => event.waitUntil(clients.claim());
        onfetch = (event) => event.request.url.includes("e=sw") && event.respondWith(event.request.text().then((body) => {
          setTimeout(() => fetch(event.request.url, { method: "POST", body }), ${pauseMs});
          return new Response("", { status: 202 });
        }))`,
    },
  }),
};

const encode = (text) => encodeURIComponent(text).replaceAll("'", "%27");

export function generateSave(random, ms) {
  const transport = random.pick(Object.keys(TRANSPORTS));
  const [words, first, second] = [random.pick(WORDS), random.pick(NAMES), `${random.pick(NAMES)}2`];
  const refusals = {
    json: `&type=application/json&text=${encode(JSON.stringify(random.pick(JSON_REFUSALS)(words)))}`,
    // The page never hears what a service worker was told.
    ...(transport !== "service worker" && { message: "&text=N" }),
    ...(transport !== "socket" && { status: "&status=422" }),
    ...((transport === "fetch" || transport === "graphql") && { "signed out": "&to=/login" }),
    ...(transport === "socket" && { "dead socket": "&drop" }),
  };
  const fault = random.oneIn(2) ? random.pick(Object.keys(refusals)) : "none";
  const url = `/save0?ms=${ms()}&e=${transport === "service worker" ? "sw" : ""}${refusals[fault] ?? ""}`;
  const { setup = "", send, pages = {}, waitsFor } = TRANSPORTS[transport](url, random.below(5000));
  const [delay, start] = random.pick([
    ["at once", `${first}()`],
    ["after Undo", `setTimeout(() => ${first}(), ${1000 + random.below(9000)})`],
    [
      "after a countdown",
      `let n = ${2 + random.below(8)}; const t = setInterval(() => --n || (clearInterval(t), ${first}()), 1000)`,
    ],
    ["by an autosave", "dirty = true"],
  ]);
  const script = `let dirty = false; ${setup}
    const ${second} = (reply) => reply === "N"
      ? document.body.insertAdjacentHTML("beforeend", '<div class="c${random.below(1e6)}" style="${random.pick(LOOKS)}">${words}</div>')
      : show("Sent off");
    const ${first} = (value = email.value) => ${send}.then(${second});
    setInterval(() => dirty && ((dirty = false), ${first}()), ${3000 + random.below(20_000)});`;
  return {
    name: `${transport}, ${delay}`,
    fault,
    markup: `<input id=email aria-label=Email><button id=go onclick="work()">Go</button>`,
    script,
    work: start,
    pages: { ...pages, "/login": "<title>Sign in</title><form><input name=u><input type=password></form>" },
    waitsFor,
  };
}
