import type { Socket } from "node:net";

/** Chromium's own limit on the size of a request's headers. */
const MAX_PREAMBLE_BYTES = 256 * 1024;

/** Reads until `complete` holds for all that has arrived, and leaves the socket paused. */
export function readUntil(socket: Socket, complete: (bytes: Buffer) => boolean): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let bytes: Buffer = Buffer.alloc(0);
    const closed = (): void => reject(new Error("the connection was closed"));
    const received = (chunk: Buffer): void => {
      bytes = Buffer.concat([bytes, chunk]);
      if (complete(bytes)) {
        socket.pause().off("data", received).off("close", closed);
        resolve(bytes);
      } else if (bytes.length > MAX_PREAMBLE_BYTES) socket.destroy();
    };
    if (socket.destroyed) closed();
    else socket.on("data", received).on("close", closed).resume();
  });
}

/** Joins two sockets, with back-pressure, until either ends. */
export function splice(client: Socket, server: Socket): void {
  client.pipe(server).pipe(client);
  client.on("close", () => server.destroy());
  // A reset must stay one, or a body that it cut short would pass for whole.
  server.on("close", (failed) => (failed && !client.destroyed ? client.resetAndDestroy() : client.end()));
  if (client.destroyed) server.destroy();
}
