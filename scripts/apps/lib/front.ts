import { once } from "node:events";
import { createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { PORT } from "./job.ts";

/** An HTTP proxy before the application. `before` may delay a request, or answer it itself. Gives its address. */
export async function startFront(before: (from: IncomingMessage, to: ServerResponse) => unknown): Promise<string> {
  let lastPost: Promise<unknown> = Promise.resolve();
  const server = createServer(async (from, to) => {
    await before(from, to);
    if (to.writableEnded) return;
    const { method, url: path, headers } = from;
    const answered = Promise.withResolvers<unknown>();
    // With SQLite behind it, an application answers 500 to one of two saves that overlap.
    if (method === "POST") {
      const earlier = lastPost;
      lastPost = Promise.race([answered.promise, earlier.then(() => Bun.sleep(5000))]);
      await earlier;
    }
    const sent = request({ host: "127.0.0.1", port: PORT, method, path, headers, agent: false }, (answer) =>
      answer.pipe(to.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    from.pipe(sent.on("response", answered.resolve).on("error", () => to.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
