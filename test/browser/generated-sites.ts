// Pages that do one piece of work in a random way, with random latencies, faults and noise.
import { Random } from "../../scripts/lib/random.ts";
import { generateSave } from "./generated-saves.ts";

const HELPERS = `
  const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
  const show = (text) => (document.getElementById("out").textContent = text);
  const byFetch = (method, url, body, more) => fetch(url, { method, body, ...more }).then((r) => r.text().then(() => r.ok), () => false);
  const byKeepalive = (method, url, body) => byFetch(method, url, body, { keepalive: true });
  const byXhr = (method, url, body) => new Promise((done) => {
    const request = new XMLHttpRequest();
    request.open(method, url);
    request.onloadend = () => done(request.status >= 200 && request.status < 400);
    request.send(body);
  });
  const link = (href) => Object.assign(document.createElement("a"), { href, download: "" }).click();`;

const NOISE_AT_LOAD = [
  // A slower one would take all six of the browser's connections, and no latency would stay within its range.
  (ms) => `setInterval(() => byFetch("POST", "/alive?status=500&ms=${ms() % 1500}"), 900)`,
  () => `setInterval(() => byFetch("GET", "/news?t=" + Date.now()), 1500)`,
  (ms) => `byFetch("POST", "/session?status=401&ms=${ms()}")`,
  () => `new EventSource("/stream?never")`,
  () => `new Image().src = "/favicon.png?status=404"`,
  () => `setInterval(() => { throw new Error("an advert broke") }, 1100)`,
  () => `Promise.reject(new Error("a widget broke"))`,
  (ms, other) => `byFetch("POST", "${other}/ads?status=500&ms=${ms()}")`,
];

const NOISE_IN_ACTION = [
  (ms) => `byFetch("POST", "/analytics?status=500&ms=${ms()}", "click")`,
  () => `byXhr("POST", "/api/telemetry?never")`,
  () => `navigator.sendBeacon("/b?status=503", "click")`,
  (ms, other) => `byFetch("POST", "${other}/hit?status=500&ms=${ms()}")`,
  (_, other) => `byKeepalive("POST", "${other}/hit?never")`,
  () => `new Image().src = "/icon.png?status=404"`,
  (ms) => `byFetch("GET", "/tips?status=404&ms=${ms()}")`,
  () => `setTimeout(() => missing())`,
  () => `setTimeout(() => document.body.classList.remove("busy"), 8000)`,
  () => `setInterval(() => byFetch("GET", "/unread"), 500)`,
];

/** How the first write or download is answered. Only the first two let the work through. */
const FAULTS = {
  none: "",
  retried: "&fails=1",
  refused: "&status=500",
  invalid: "&status=422",
  reset: "&reset",
  silent: "&never",
};

function saveCase(random, { name, fault, markup, script, work, pages, waitsFor }, some) {
  const app = `<!doctype html><p id=out>Start</p>${markup}<script>${HELPERS}
    ${some(NOISE_AT_LOAD, "OTHER")} ${script}
    function work() { ${some(NOISE_IN_ACTION, "OTHER")} ${work} }</script>`;
  const ending = random.pick(["nothing", "leave"]);
  return {
    name: `${name}, ${fault}, then ${ending}`,
    pages: { ...pages, "/": app },
    steps: [
      ...(waitsFor ? [["wait", { text: waitsFor }, `wait for ${waitsFor}`]] : []),
      ["fill", { target: "Email", value: "ann@b.c" }, "fill Email with ann@b.c"],
      ["click", { target: "Go" }, "click Go"],
    ],
    ending,
    fault,
    writes: ["/save0"],
    files: [],
    works: fault === "none",
  };
}

/**
 * A case: its pages, its steps as `[tool, args, plain words]`, the `writes` and `files` that make up its work, and
 * whether it `works`, that is, nothing stands in that work's way.
 */
export function generateCase(seed, { longestMs, neverAnswers }) {
  const random = new Random(seed);
  const ms = () => random.below(random.pick([50, 800, longestMs, longestMs]));
  const some = (items, other) =>
    items
      .filter(() => random.oneIn(4))
      .map((noise) => `${noise(ms, other)};`)
      .join("\n");
  if (seed % 2 === 1) return saveCase(random, generateSave(random, ms), some);
  const kind = random.pick(["click", "click", "click", "typing", "form", "form", "download"]);
  const canRetry = kind === "click" || kind === "typing";
  const faults = [
    "refused",
    "invalid",
    "reset",
    ...(canRetry ? ["retried", "retried"] : []),
    ...(neverAnswers && random.oneIn(4) ? ["silent"] : []),
  ];
  const fault = random.below(5) < 2 ? random.pick(faults) : "none";
  const count = kind === "form" ? 1 : random.pick([1, 1, 2, 3]);
  const faulty = random.below(count);
  const paths = Array.from({ length: count }, (_, at) => (kind === "download" ? `/file${at}.csv` : `/save${at}`));
  const urls = paths.map((path, at) => `${path}?ms=${ms()}${at === faulty ? FAULTS[fault] : ""}`);

  const pause = () => (random.oneIn(3) ? `await sleep(${random.below(Math.min(2000, longestMs))});` : "");
  const token = `/token?ms=${ms()}`;
  const before = Array.from(
    { length: random.below(3) },
    () => `await ${random.pick(["byFetch", "byXhr"])}("GET", "${token}"); ${pause()}`,
  ).join("");
  const send = random.pick(["byFetch", "byFetch", "byXhr", "byKeepalive"]);
  const method = random.pick(["POST", "POST", "PUT", "PATCH", "DELETE"]);
  const write = (url) => {
    const once = `${send}("${method}", "${url}", "row")`;
    return fault === "retried"
      ? `${once}.then((ok) => ok || sleep(${random.below(Math.min(3000, longestMs))}).then(() => ${once}))`
      : once;
  };
  const writes = random.oneIn(2)
    ? `await Promise.all([${urls.map(write)}]);`
    : urls.map((url) => `await ${write(url)};`).join("");
  const done = random.pick([
    `show("Done")`,
    `await byFetch("GET", "${token}"); show("Done")`,
    `location = "/done?text=Done&ms=${ms()}"`,
  ]);

  const click = ["click", { target: "Go" }, "click Go"];
  const fill = (value) => ["fill", { target: "Email", value }, `fill Email with ${value}`];
  const rejected = kind === "form" && random.oneIn(5);
  const redirect = fault === "none" && random.oneIn(2) ? `&to=${encodeURIComponent(`/done?text=Done&ms=${ms()}`)}` : "";
  const submit = random.pick([click, ["press", { key: "Enter", target: "Email" }, "press Enter"]]);
  const { markup, work, steps } = {
    click: {
      markup: `<button onclick="work()">Go</button>`,
      work: `${pause()} ${before} ${writes} ${done}`,
      steps: [click],
    },
    typing: {
      markup: `<input aria-label=Email oninput="clearTimeout(window.timer); timer = setTimeout(() => work(), ${random.below(Math.min(3000, longestMs))})">`,
      work: `${before} ${writes} show("Done")`,
      steps: [fill("a@b.c")],
    },
    form: {
      markup: `<form method=post action="${urls[0]}&text=Done${redirect}" ${random.pick(["", 'onsubmit="event.preventDefault(); work()"', "target=_blank"])}>
        <input type=email required aria-label=Email><button>Go</button></form>`,
      work: `${before} document.forms[0].submit()`,
      steps: [fill(rejected ? "nope" : "a@b.c"), submit],
    },
    download: {
      markup: `<button onclick="work()">Go</button>`,
      work: `${before} ${urls.map((url) => `link("${url}"); await sleep(${random.below(600)});`).join("")} show("Done")`,
      steps: [click],
    },
  }[kind];

  const framed = random.oneIn(5);
  const ending = random.pick(["nothing", "report", "report", "leave"]);
  const [atLoad, inAction] = [some(NOISE_AT_LOAD, "OTHER"), some(NOISE_IN_ACTION, "OTHER")];
  const app = `<!doctype html><p id=out>Start</p>${markup}<script>${HELPERS}
    ${atLoad}
    async function work() { ${inAction}
      ${work} }</script>`;
  return {
    name: `${kind}, ${fault}${rejected ? ", rejected" : ""}${framed ? ", in a frame" : ""}, then ${ending}`,
    pages: framed ? { "/": `<!doctype html><iframe src="/app?ms=${ms()}"></iframe>`, "/app": app } : { "/": app },
    steps,
    ending,
    fault,
    writes: kind === "download" ? [] : paths,
    files: kind === "download" ? paths.map((path) => path.slice(1)) : [],
    works: !rejected && (fault === "none" || fault === "retried"),
  };
}
