import { connect } from "node:net";

/** The bytes of a request exactly as given, which `fetch` would correct or refuse. An undefined header is left out. */
export function requestBytes({ method = "GET", path, headers = {}, body = "" }) {
  const all = { connection: "close", "content-length": Buffer.byteLength(body), ...headers };
  const lines = Object.entries(all).flatMap(([name, value]) => (value === undefined ? [] : `${name}: ${value}\r\n`));
  return Buffer.concat([Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n`), Buffer.from(body)]);
}

/**
 * Sends one request to the server at `url`, and reads until that closes or an event stream has been quiet for a while.
 * The status is 0 if it closed without a word, and undefined if it kept us waiting.
 */
export function rawRequest(url, request, { streamQuietMs = 30, patienceMs = 30_000 } = {}) {
  const { host, hostname, port } = new URL(url);
  const { promise, resolve } = Promise.withResolvers();
  const socket = connect(Number(port), hostname);
  let text = "";
  const end = (hung) => {
    clearTimeout(timer);
    socket.destroy();
    const [head, ...rest] = text.split("\r\n\r\n");
    resolve({ status: hung ? undefined : Number(head.slice(9, 12)), head, body: rest.join("\r\n\r\n") });
  };
  let timer = setTimeout(end, patienceMs, true);
  socket.on("data", (chunk) => {
    text += chunk;
    if (!/^content-type: text\/event-stream/im.test(text)) return;
    clearTimeout(timer);
    timer = setTimeout(end, streamQuietMs, false);
  });
  socket.on("error", () => {}).on("close", () => end(false));
  socket.write(requestBytes({ ...request, headers: { host, ...request.headers } }));
  return promise;
}
