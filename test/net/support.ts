import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { join } from "node:path";
import { tempDir } from "../support/errand.ts";

/** An HTTP proxy that takes every name to be 127.0.0.1, and records what it is asked. Given `tls`, it is reached over that. */
export async function startUpstream(tls) {
  const asked = [];
  const record = ({ method, url, headers }) => asked.push(`${method} ${url} ${headers["proxy-authorization"]}`);
  const server = tls ? createTlsServer({ key: await tls.key.text(), cert: await tls.cert.text() }) : createServer();
  server.on("request", async (request, response) => {
    record(request);
    const { port, pathname, search } = new URL(request.url);
    const reply = await fetch(`http://127.0.0.1:${port}${pathname}${search}`);
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") }).end(await reply.text());
  });
  server.on("connect", (request, client) => {
    record(request);
    if (request.url.startsWith("denied.")) return client.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    const target = connect(Number(request.url.split(":")[1]), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(target).pipe(client);
    });
    for (const socket of [client, target]) socket.on("error", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `${tls ? "https" : "http"}://me:p%40ss@${tls ? "localhost" : "127.0.0.1"}:${server.address().port}`,
    credentials: `Basic ${btoa("me:p@ss")}`,
    asked,
    stop: () => server.close().closeAllConnections(),
  };
}

/** A self-signed certificate for one name. */
export async function certificateFor(name) {
  const [key, cert] = ["key.pem", "cert.pem"].map((file) => join(tempDir(), file));
  await Bun.$`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -addext subjectAltName=DNS:${name} -keyout ${key} -out ${cert}`.quiet();
  return { path: cert, tls: { key: Bun.file(key), cert: Bun.file(cert) } };
}
