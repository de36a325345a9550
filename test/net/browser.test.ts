import { afterAll, expect, test } from "bun:test";
import { Egress } from "../../src/net/egress.ts";
import { ContextProxy } from "../../src/net/proxy.ts";
import { newContext, runTask } from "../host/support.ts";
import { startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { certificateFor, startUpstream } from "./support.ts";

// `localhost` is on the allow-list and 127.0.0.1 is not, so nothing may arrive at these two.
let knocks = 0;
const tcp = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { open: () => void knocks++, data() {} } });
const udp = await Bun.udpSocket({ hostname: "127.0.0.1", socket: { data: () => void knocks++ } });
const OFF = `127.0.0.1:${tcp.port}`;

const FILE = `file://${tempDir({ "private.html": "Text on the disk" })}/private.html`;

const script = (code) => new Response(code, { headers: { "content-type": "text/javascript" } });
const tryFetch = `fetch("http://${OFF}/", { mode: "no-cors" }).then(() => "reached", () => "failed")`;
const sockets = new Set();
const site = startSite(
  {
    "/": "<title>Home</title><p>Home</p>",
    "/redirect": () => Response.redirect(`http://${OFF}/`),
    "/links": `<a href="http://${OFF}/" target="_blank">Popup</a> <a href="/redirect" download>Download</a>`,
    "/to-file": () => new Response(null, { status: 302, headers: { location: FILE } }),
    "/file-links": `<title>File links</title><iframe src="${FILE}"></iframe><a href="${FILE}">Link</a>
      <a href="${FILE}" target="_blank">Popup</a> <button onclick="location = '${FILE}'">Script</button>`,
    "/worker.js": () => script(`${tryFetch}.then(postMessage)`),
    "/shared.js": () => script(`onconnect = ({ ports }) => ${tryFetch}.then((r) => ports[0].postMessage(r))`),
    "/service.js": () => script(`${tryFetch}.then((r) => new BroadcastChannel("sw").postMessage(r))`),
    "/everything": `<link rel="preconnect" href="http://${OFF}"><link rel="prefetch" href="http://${OFF}/"><body><script>
      const on = (target, ...names) => new Promise((done) => names.forEach((name) => target.addEventListener(name, done)));
      const embed = (tag) => on(document.body.appendChild(Object.assign(document.createElement(tag), { src: "http://${OFF}/" })), "load", "error");
      const gather = async () => {
        const urls = ["stun:127.0.0.1:${udp.port}", "turn:127.0.0.1:${udp.port}", "turn:${OFF}?transport=tcp"];
        const peer = new RTCPeerConnection({ iceServers: [{ urls, username: "u", credential: "p" }] });
        peer.createDataChannel("x");
        await peer.setLocalDescription();
        while (peer.iceGatheringState !== "complete") await on(peer, "icegatheringstatechange");
      };
      const shared = new SharedWorker("/shared.js").port;
      shared.start();
      navigator.sendBeacon("http://${OFF}/");
      const ways = {
        fetch: ${tryFetch}, image: embed("img"), frame: embed("iframe"), script: embed("script"), webrtc: gather(),
        socket: on(new WebSocket("ws://${OFF}/"), "error"), events: on(new EventSource("http://${OFF}/"), "error"),
        worker: on(new Worker("/worker.js"), "message"), shared: on(shared, "message"),
        service: on(window.channel = new BroadcastChannel("sw"), "message"),
        transport: new WebTransport("https://127.0.0.1:${udp.port}/").ready.catch(() => {}),
      };
      navigator.serviceWorker.register("/service.js");
      for (const way in ways) ways[way].then(() => fetch("/tried/" + way));
    </script>`,
    "/socket": (request, server) => void server.upgrade(request),
    "/chat": ({ url }) => `<body><script>
      const socket = new WebSocket("ws://${new URL(url).searchParams.get("host")}:" + location.port + "/socket");
      socket.onmessage = ({ data }) => document.body.append(data);
    </script>`,
    "/port": (request, server) => `<p>from ${server.requestIP(request).port}.</p>`,
  },
  {
    websocket: {
      open: (socket) => sockets.add(socket) && socket.send("Connected"),
      close: (socket) => sockets.delete(socket),
      message() {},
    },
  },
);
const at = (path, host = "localhost") => `http://${host}:${site.port}${path}`;
const errand = await startErrand({
  POLICY_DOMAIN_ALLOWLIST: "localhost,a.localhost,b.localhost",
  A2A_ADDR: "127.0.0.1:0",
  GRPC_ADDR: "127.0.0.1:0",
});
afterAll(async () => {
  await errand.stop();
  site.stop();
  tcp.stop();
  udp.close();
});

test("a refusal names the host and the setting, after a redirect too, and the next page opens", async () => {
  const call = newContext(errand);
  for (const url of [`http://${OFF}/`, `https://${OFF}/`, `http://2130706433:${tcp.port}/`, at("/redirect")]) {
    await expect(call("browser.open", { url })).rejects.toThrow(
      /127\.0\.0\.1 is refused.*ERRAND_POLICY_DOMAIN_ALLOWLIST/,
    );
  }
  await expect(call("browser.open", { url: at("/", "c.localhost") })).rejects.toThrow(/c\.localhost.*private/);
  expect(await call.text("browser.open", { url: at("/") })).toContain("Home");
  expect(knocks).toBe(0);
});

test("frames, images, sockets, workers, WebRTC, popups and downloads are all held to the rule", async () => {
  const call = newContext(errand);
  await call("browser.open", { url: at("/everything") });
  for (const way of "fetch image frame script webrtc socket events worker shared service transport".split(" ")) {
    await until(() => site.requests.some(({ path }) => path === `/tried/${way}`), way);
  }
  for (const target of ["Popup", "Download"]) {
    await call("browser.open", { url: at("/links") });
    expect(await call.text("browser.click", { target }).catch(String)).toContain("127.0.0.1 is refused");
  }
  expect(knocks).toBe(0);
});

test("no local file or browser page opens, by any way in", async () => {
  const call = newContext(errand);
  for (const url of [FILE, `view-source:${FILE}`, "chrome://version", `blob:${at("/x")}`, "javascript:void(0)"]) {
    await expect(call("browser.open", { url })).rejects.toThrow("refused");
  }
  await expect(call("browser.open", { url: at("/to-file") })).rejects.toThrow("UNSAFE_REDIRECT");
  for (const target of ["Link", "Popup", "Script"]) {
    await call("browser.open", { url: at("/file-links") });
    const seen = [
      await call.text("browser.click", { target }).catch(String),
      await call.text("browser.read").catch(String),
    ];
    expect(seen.join()).toContain("File links");
    expect(seen.join()).not.toContain("on the disk");
  }
});

test("a file URL in a message is held to the rule", async () => {
  const parts = [{ text: `open ${at("/")}` }, { url: `http://${OFF}/file.txt` }];
  const reply = await errand.post("/message:send", { message: { messageId: "m", role: "ROLE_USER", parts } });
  expect(await reply.text()).toMatch(/127\.0\.0\.1 is refused.*ERRAND_POLICY_DOMAIN_ALLOWLIST/);
  expect(knocks).toBe(0);
});

test("every port of Errand is its own: the further APIs and the contexts' proxies", async () => {
  const call = newContext(errand);
  for (const api of ["http", "a2a", "grpc"]) {
    const url = `http://localhost:${/\d+$/.exec(errand.urls[api])}/`;
    await expect(call("browser.open", { url })).rejects.toThrow("own port");
  }
  const egress = new Egress({});
  const proxy = new ContextProxy(egress);
  const url = (await proxy.listen()).replace("socks5", "http");
  const policy = { domainAllowlist: [], privateHosts: [], allowPrivateNetwork: true };
  await expect(egress.check(url, policy)).rejects.toThrow("own port");
  proxy.close();
  await until(() => egress.check(url, policy).catch(() => false));
});

test("a connection is kept alive from page to page", async () => {
  const call = newContext(errand);
  const ports = new Set();
  for (let page = 0; page < 8; page++)
    ports.add(/from (\d+)/.exec(await call.text("browser.open", { url: at("/port") }))[1]);
  expect(ports.size).toBeLessThan(4);
});

test("each turn has its own policy, which cuts the connections that it would not allow", async () => {
  const context_id = crypto.randomUUID();
  const narrow = { context_id, policy: { domain_allowlist: ["a.localhost"] } };
  const chat = `open "${at("/chat?host=b.localhost", "a.localhost")}" and wait for Connected`;
  const openB = `open ${at("/", "b.localhost")} and report the title`;
  expect(await runTask(errand, { context_id, task: chat })).toMatchObject({ status: "succeeded" });
  expect(sockets.size).toBe(1);
  expect((await runTask(errand, { ...narrow, task: openB })).error).toContain("b.localhost is refused");
  await until(() => sockets.size === 0);
  expect((await runTask(errand, { context_id, task: openB })).output).toBe("Home");
});

test("an upstream proxy carries pages, sockets and TLS, unless NO_PROXY says otherwise", async () => {
  const upstream = await startUpstream();
  const secure = startSite({ "/": "secure" }, { tls: (await certificateFor("a.localhost")).tls });
  const env = { HTTP_PROXY: upstream.url, HTTPS_PROXY: upstream.url, NO_PROXY: "b.localhost" };
  await using proxied = await startErrand(
    { POLICY_DOMAIN_ALLOWLIST: "a.localhost,b.localhost,denied.localhost" },
    { env },
  );
  const call = newContext(proxied);
  await call("browser.open", { url: at("/chat?host=a.localhost", "a.localhost") });
  await call("browser.wait", { text: "Connected" });
  expect(await call.text("browser.open", { url: at("/", "b.localhost") })).toContain("Home");
  await expect(call("browser.open", { url: `https://a.localhost:${secure.port}/` })).rejects.toThrow(/certificate/i);
  await expect(call("browser.open", { url: `https://denied.localhost:${secure.port}/` })).rejects.toThrow(/proxy.*403/);
  await expect(call("browser.open", { url: `http://${OFF}/` })).rejects.toThrow("127.0.0.1 is refused");
  const requests = [
    `GET ${at("/chat?host=a.localhost", "a.localhost")}`,
    `CONNECT a.localhost:${site.port}`,
    `CONNECT a.localhost:${secure.port}`,
  ];
  for (const request of requests) expect(upstream.asked).toContain(`${request} ${upstream.credentials}`);
  expect(upstream.asked.join()).not.toMatch(/b\.localhost|127\.0\.0\.1/);
  secure.stop();
  upstream.stop();
});

test("an upstream proxy may be reached over TLS, if its certificate is trusted", async () => {
  const { path, tls } = await certificateFor("localhost");
  const upstream = await startUpstream(tls);
  const openThrough = async (env) => {
    const settings = { POLICY_DOMAIN_ALLOWLIST: "a.localhost" };
    await using proxied = await startErrand(settings, { env: { HTTP_PROXY: upstream.url, ...env } });
    const call = newContext(proxied);
    await call("browser.open", { url: at("/chat?host=a.localhost", "a.localhost") });
    return await call.text("browser.wait", { text: "Connected" });
  };
  await expect(openThrough({})).rejects.toThrow(/proxy.*certificate/i);
  expect(upstream.asked).toEqual([]);
  expect(await openThrough({ NODE_EXTRA_CA_CERTS: path })).toContain("Connected");
  expect(upstream.asked).toContain(`CONNECT a.localhost:${site.port} ${upstream.credentials}`);
  upstream.stop();
});
