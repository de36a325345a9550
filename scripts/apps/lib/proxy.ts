import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

export interface DelayProxy {
  url: string;
  /** A further delay for requests that are not GETs. */
  writeDelayMs: number;
  /** Going offline also cuts the open connections. */
  setOffline(offline: boolean): void;
}

/** Stands between the browser and the application, to delay what the browser sends, on WebSockets too. */
export async function startProxy(port: number, appPort: number, latencyMs: number): Promise<DelayProxy> {
  const open = new Set<Socket>();
  let isOffline = false;
  const proxy = {
    url: "",
    writeDelayMs: 0,
    setOffline(offline: boolean): void {
      isOffline = offline;
      if (offline) for (const socket of open) socket.destroy();
    },
  };
  const server = createServer({ noDelay: true, allowHalfOpen: true }, (browser) => {
    if (isOffline) return void browser.destroy();
    open.add(browser);
    const app = connect({ host: "127.0.0.1", port: appPort, noDelay: true });
    let queue: Promise<unknown> = Promise.resolve();
    const inOrder = (delayMs: number, send: () => unknown): void => {
      queue = Promise.all([queue, delayMs > 0 && Bun.sleep(delayMs)]).then(send);
    };
    browser.on("data", (chunk: Buffer) => {
      const isWrite = /^(POST|PUT|PATCH|DELETE) /.test(chunk.toString("latin1", 0, 7));
      inOrder(latencyMs + (isWrite ? proxy.writeDelayMs : 0), () => app.write(chunk));
    });
    browser.on("end", () => inOrder(latencyMs, () => app.end()));
    browser.on("error", () => {});
    browser.on("close", () => {
      open.delete(browser);
      inOrder(latencyMs, () => app.end());
    });
    app.on("error", () => browser.destroy());
    app.pipe(browser);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  proxy.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return proxy;
}
