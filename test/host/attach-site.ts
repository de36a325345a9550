// As a program, for a network namespace: serves the site, and forwards port 9223 of one address to DevTools at another.
import { connect, createServer } from "node:net";
import { startSite } from "../support/site.ts";

export const FILE_ROUTES = {
  "/files": `<label>File <input type="file" onchange="files[0].text().then((text) => p.textContent = 'Got ' + text)"></label>
    <p id="p"></p><a href="/report.csv">Report</a>`,
  "/report.csv": () => new Response("a,b\n1,2\n", { headers: { "content-disposition": "attachment" } }),
};

/** Tries each way to reach the loopback address, then shows which of them the server saw. */
const REACH = `<body><script type="module">
  const at = (way) => "http://127.0.0.1:8000/seen?way=" + way;
  const ended = (target) => new Promise((done) => Object.assign(target, { onload: done, onerror: done, onmessage: done }));
  const added = (tag, src) => ended(document.body.appendChild(Object.assign(document.createElement(tag), { src })));
  const code = "fetch('" + at("worker") + "', { mode: 'no-cors' }).finally(() => postMessage(0))";
  await Promise.allSettled([
    fetch(at("fetch"), { mode: "no-cors" }), fetch("/away", { mode: "no-cors" }), added("img", at("image")), added("iframe", at("frame")),
    ended(new WebSocket(at("socket"))), ended(new Worker(URL.createObjectURL(new Blob([code])))),
  ]);
  document.body.textContent = "Reached: " + await (await fetch("/ways")).text() + ".";
</script>`;

if (import.meta.main) {
  const [from, to] = process.argv.slice(2);
  const ways = new Set();
  const routes = {
    ...FILE_ROUTES,
    "/reach": () => ways.clear() ?? REACH,
    "/away": () => Response.redirect("http://127.0.0.1:8000/seen?way=redirect"),
    "/seen": ({ url }) => ways.add(new URL(url).searchParams.get("way")) && "Seen",
    "/ways": () => [...ways].sort().join(" ") || "nothing",
  };
  startSite(routes, { hostname: "0.0.0.0", port: 8000 });
  createServer((client) => {
    const server = connect(to === "127.0.0.1" ? 9222 : 9223, to).on("error", () => client.destroy());
    client
      .on("error", () => server.destroy())
      .pipe(server)
      .pipe(client);
  }).listen(9223, from, () => console.log("ready"));
}
