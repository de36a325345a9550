import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Protocol } from "puppeteer-core";
import { ErrandError, messageOf } from "../../core/error.ts";
import type { NetworkPolicy } from "../../core/policy.ts";
import { within } from "../../core/time.ts";
import { literalAddress } from "../../net/address.ts";
import type { ChromiumProcess, Connection } from "./launch.ts";
import { makeTempDirs, startReaper } from "./temp-dirs.ts";

const CONNECT_TIMEOUT_MS = 30_000;
const PROBE_TIMEOUT_MS = 10_000;

export const ON_ANOTHER_MACHINE =
  "the browser (ERRAND_BROWSER_URL) is on another machine, or cannot reach Errand's files.";

/** A remote browser shows Errand no WebSocket to refuse. So whatever is off the allow-list goes to a proxy that does not exist. */
export function remoteRoute({ domainAllowlist }: NetworkPolicy): Protocol.Target.CreateBrowserContextRequest {
  const direct = domainAllowlist.flatMap((host) => (literalAddress(host) ? host : [host, `*.${host}`]));
  return direct.length > 0
    ? { proxyServer: "socks5://nowhere.invalid:1", proxyBypassList: `<-loopback>,${direct}` }
    : {};
}

/** What Errand cannot hold on a browser that it did not start, for the log and `errand doctor`. */
export function limitsOf({ remote }: NonNullable<ChromiumProcess["attached"]>): string {
  return remote
    ? "It does not share this machine's loopback and files, so uploads, downloads and proxies are refused. The network " +
        "rules are checked for each request, with this machine's DNS. That misses WebRTC, DNS rebinding, WebSockets and " +
        "what a page sends as it closes; ERRAND_POLICY_DOMAIN_ALLOWLIST still holds for the last two."
    : "The network rules hold in Errand's tabs, but not for WebRTC's UDP or the browser's own DNS look-ups.";
}

/** Uses a Chrome that is already running. To "kill" it is only to disconnect, which closes Errand's contexts there. */
export function attach(address: string, dataDir: string): ChromiumProcess {
  // The rest of the address may hold a key.
  const { host, hostname } = new URL(address);
  const dirs = makeTempDirs(dataDir);
  const removeDirs = startReaper(undefined, dirs);
  const ending = new AbortController();
  const closed = new Promise<void>((resolve) => ending.signal.addEventListener("abort", () => resolve()));
  const gone = closed.then(removeDirs);
  const attached = { remote: true };
  const kill = (): Promise<void> => {
    ending.abort();
    return gone;
  };
  const start = async (): Promise<{ connection: Connection; version: string }> => {
    const connection = await connect(await socketAddress(address, ending.signal), ending);
    const { product } = await connection.send("Browser.getVersion");
    const mayBeHere = /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
    attached.remote = !(mayBeHere && (await sharesThisMachine(connection, dirs.downloadDir)));
    return { connection, version: product };
  };
  const ready = within(CONNECT_TIMEOUT_MS, start())
    .then((started) => started ?? Promise.reject(new Error("it did not answer")))
    .catch(async (error) => {
      await kill();
      const why = messageOf(error)
        .replace(/'?(http|ws)s?:\/\/\S+/g, host)
        .replace(/\.$/, "");
      const fix = "Check that it runs with --remote-debugging-port and a --user-data-dir of its own.";
      throw new ErrandError("failed", `The browser at ${host} (ERRAND_BROWSER_URL) cannot be used: ${why}. ${fix}`);
    });
  return {
    path: host,
    attached,
    downloadDir: dirs.downloadDir,
    ready,
    closed,
    get alive() {
      return !ending.signal.aborted;
    },
    gone,
    kill,
  };
}

/** Asked anew for each connection, since it changes when the browser restarts. */
async function socketAddress(address: string, signal: AbortSignal): Promise<string> {
  const url = new URL(address);
  if (url.protocol.startsWith("ws")) return address;
  url.pathname = `${url.pathname.replace(/\/(json\/version\/?)?$/, "")}/json/version`;
  const response = await fetch(url, { signal });
  if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
  const { webSocketDebuggerUrl } = (await response.json()) as { webSocketDebuggerUrl: string };
  // Behind a tunnel or a proxy, the browser does not know the address that reaches it.
  const { pathname, search } = new URL(webSocketDebuggerUrl);
  return Object.assign(url, { pathname, search: search || url.search }).href.replace("http", "ws");
}

async function connect(url: string, ending: AbortController): Promise<Connection> {
  const cdp = await import("../puppeteer-internals.ts");
  ending.signal.throwIfAborted();
  const socket = new WebSocket(url);
  const transport: ConstructorParameters<typeof cdp.Connection>[1] = {
    send: (message) => socket.send(message),
    close: () => socket.close(),
  };
  const connection = new cdp.Connection("", transport, 0, undefined, false, undefined, () => undefined);
  socket.onmessage = ({ data }) => transport.onmessage?.(String(data));
  socket.onclose = () => ending.abort();
  ending.signal.addEventListener("abort", () => queueMicrotask(() => connection.dispose()));
  await new Promise((resolve, reject) =>
    Object.assign(socket, { onopen: resolve, onerror: ({ message }: ErrorEvent) => reject(new Error(message)) }),
  );
  return connection as unknown as Connection;
}

/** A loopback address may be a tunnel or a container. Only a browser that is here can save a file from our port in our folder. */
async function sharesThisMachine(connection: Connection, downloadPath: string): Promise<boolean> {
  const headers = { "content-disposition": "attachment" };
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("probe", { headers }) });
  const ended = Promise.withResolvers<string>();
  connection.on("Browser.downloadProgress", (event) => {
    const { state, guid } = event as Protocol.Browser.DownloadProgressEvent;
    if (state !== "inProgress") ended.resolve(guid);
  });
  const { browserContextId } = await connection.send("Target.createBrowserContext", { disposeOnDetach: true });
  await connection.send("Browser.setDownloadBehavior", {
    behavior: "allowAndName",
    browserContextId,
    downloadPath,
    eventsEnabled: true,
  });
  const { targetId } = await connection.send("Target.createTarget", { url: "about:blank", browserContextId });
  const { sessionId } = await connection.send("Target.attachToTarget", { targetId, flatten: true });
  const navigation = await connection.session(sessionId)?.send("Page.navigate", { url: server.url.href });
  const file = navigation?.isDownload && (await within(PROBE_TIMEOUT_MS, ended.promise));
  const isHere = Boolean(file && existsSync(join(downloadPath, file)));
  await connection.send("Target.disposeBrowserContext", { browserContextId });
  return isHere;
}
