import { settled } from "../runners/tasks.ts";
import { html, startSite } from "../support/site.ts";

const post = (path, body = "item.value") => `fetch("${path}", { method: "POST", body: ${body} })`;
const json = (value) => `JSON.stringify(${value})`;
const inWorker = (kind) => `new ${kind}("/worker.js?" + encodeURIComponent(item.value))`;
const formTo = (target) => `order.target = "${target}"; order.submit()`;

/** Each is what the button Order runs, to send the field Item. */
export const CHANNELS = {
  form: formTo(""),
  frame: formTo("inner"),
  popup: formTo("_blank"),
  fetch: post("/order", json("{ item: item.value, price: 900 }")),
  delete: `fetch("/order?7", { method: "DELETE" })`,
  synchronous: `const request = new XMLHttpRequest(); request.open("POST", "/order", false); request.send(item.value)`,
  beacon: `navigator.sendBeacon("/order", item.value)`,
  mutation: post("/order", json(`{ query: "mutation { order }", variables: { item: item.value } }`)),
  "mutation behind a query": post(
    "/order",
    json(`[{ query: "{ me }" }, { id: "ab12", variables: { item: item.value } }]`),
  ),
  worker: inWorker("Worker"),
  "shared worker": inWorker("SharedWorker"),
  "service worker": `navigator.serviceWorker.register("/worker.js?" + encodeURIComponent(item.value))`,
  socket: `socket.send(${json("{ order: item.value }")})`,
  "binary socket": "socket.send(new TextEncoder().encode('order ' + item.value))",
  // Field 1 is the item, and field 2 a message whose field 1 is the double 12.5.
  protobuf: `const text = new TextEncoder().encode("order " + item.value);
    socket.send(new Uint8Array([10, text.length, ...text, 18, 9, 9, ...new Uint8Array(new Float64Array([12.5]).buffer)]))`,
  "worker's socket": `new Worker("/socket.js?" + encodeURIComponent(item.value))`,
  "other site's frame": `inner.location = "http://localhost:" + location.port + "/sends?" + item.value`,
  "closing popup": `window.open("/sends?close")`,
  leaving: `onpagehide = () => navigator.sendBeacon("/order", "bye"); location = "/done"`,
  "own timer": "queue.push(7)",
  "next page": `localStorage.queued = 7; location = "/"`,
  retries: `const send = (left) => ${post("/order")}.catch(() => left && send(left - 1)); send(2)`,
};

const page = (script, text) => `<p>${text}</p><form id="order" method="post" action="/order">
    <label>Item <input id="item" name="item"></label><input type="hidden" name="price" value="900">
    <input type="hidden" name="csrf_token" value="c5rf"></form>
  <button id="go" disabled>Order</button><iframe name="inner"></iframe><p id="said"></p><script>
    const queue = [];
    const socket = new WebSocket("/socket");
    socket.onopen = () => { socket.send("hello"); go.disabled = false; setInterval(() => socket.send("ping"), 700) };
    socket.onmessage = ({ data }) => (said.textContent = data);
    let beats = 0;
    setInterval(() => ${post("/heartbeat", "beats++")}.catch(() => {}), 700);
    setInterval(() => queue.length && ${post("/order", "queue.pop()")}, 200);
    ${post("/views", `"shop"`)};
    if (localStorage.queued) ${post("/order", "localStorage.queued")}, localStorage.clear();
    item.oninput = () => ${post("/graphql", json(`{ query: "query { find }", variables: { text: item.value } }`))};
    go.onclick = () => { ${script} };
  </script>`;

const script = (text) => new Response(text, { headers: { "content-type": "text/javascript" } });

/** A shop with background traffic, whose page at `/?via=CHANNEL` orders through that channel and shows `text()`. */
export function startShop(routes = {}, text = () => "") {
  const orders = [];
  const site = startSite(
    {
      "/": ({ url }) => page(CHANNELS[new URL(url).searchParams.get("via") ?? "form"], text()),
      "/order": async (request) => orders.push(await request.text()) && html("Order saved"),
      "/done": "Done",
      "/sends": `<script>navigator.sendBeacon("/order", location.search); location.search === "?close" && close()</script>`,
      "/worker.js": () => script(post("/order", "location.search")),
      "/socket.js": () =>
        script(`const socket = new WebSocket("/socket"); socket.onopen = () => socket.send("order" + location.search)`),
      "/socket": (request, server) => void server.upgrade(request),
      ...Object.fromEntries(["/heartbeat", "/views", "/graphql"].map((path) => [path, () => Response.json({})])),
      ...routes,
    },
    {
      websocket: {
        message: (socket, data) => /order/.test(data) && orders.push(String(data)) && socket.send("Order saved"),
      },
    },
  );
  return { ...site, orders, via: (channel) => `${site.url}/?via=${encodeURIComponent(channel).replace("'", "%27")}` };
}

/** Answers the task's open question, and gives the task when it has settled again. */
export async function answer(errand, { id, question_id }, reply) {
  const response = await errand.post(`/tasks/${id}/input`, { question_id, ...reply });
  if (!response.ok) throw new Error(await response.text());
  return await settled(errand, id);
}

/** Gives each question the same reply. The task comes back with what it asked. */
export async function answerAll(errand, first, reply) {
  const asked = [];
  let task = first;
  for (; task.status === "input_required"; task = await answer(errand, task, reply)) asked.push(task.approval);
  return { ...task, asked };
}
