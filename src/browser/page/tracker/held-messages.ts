// While the host's binding is installed, holds each socket message until the host releases it. Runs in pages and
// workers. It is installed beneath the tracker's hook, so the tracker still sees a message when the page sends it.
import { SOCKET_HOLD } from "./channel.ts";
import { apply, dictionary, type Native, NativeProxy } from "./natives.ts";

const scope = globalThis as unknown as Record<string, Native | undefined>;
const held = dictionary<() => boolean>();
let lastId = 0;

/** A copy, since the page may use its buffer again. */
function contentOf(data: unknown): Blob | Uint8Array | string {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
  return data instanceof ArrayBuffer ? new Uint8Array(data).slice() : data instanceof Blob ? data : `${data}`;
}

function describe(data: Blob | Uint8Array | string): string {
  if (data instanceof Blob) return "opaque:";
  return typeof data === "string"
    ? `:${data}`
    : `binary:${Array.from(data, (byte) => String.fromCharCode(byte)).join("")}`;
}

WebSocket.prototype.send = new NativeProxy(WebSocket.prototype.send, {
  apply(native, socket: WebSocket, args) {
    const hold = scope[SOCKET_HOLD];
    if (!hold || socket.readyState !== 1) return apply(native, socket, args);
    const data = contentOf(args[0]);
    held[++lastId] = () => socket.readyState === 1 && apply(native, socket, [data]) === undefined;
    hold(`${lastId} ${socket.url} ${describe(data)}`);
  },
});

// A WebSocketStream's messages cannot be held, so the page must not use one.
if (scope[SOCKET_HOLD]) delete scope.WebSocketStream;

Object.defineProperty(globalThis, Symbol.for(SOCKET_HOLD), {
  configurable: true,
  value(id: number, send: boolean): boolean {
    const release = held[id];
    delete held[id];
    return send && Boolean(release?.());
  },
});
