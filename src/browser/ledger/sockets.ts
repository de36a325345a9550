// Records WebSocket messages and their replies in the ledger.
import type { CDPSession, Protocol } from "puppeteer-core";
import type { NavigationTracker } from "../tab/navigation-tracker.ts";
import type { Entry } from "./entries.ts";
import type { Ledger } from "./ledger.ts";
import { siteOf } from "./network.ts";
import { payloadOf } from "./payload.ts";
import { replyOf } from "./reply.ts";
import { DURATIONS } from "./rules.ts";
import { isKeepAlive } from "./words.ts";

const TEXT_FRAME = 1;
const READ_CHARS = 65_536;
/** How many replies to a message are checked for a refusal. */
const READ_REPLIES = 10;
const KEPT_MESSAGES = 20;

interface Socket {
  url: string;
  tab: NavigationTracker;
  document: number;
  state: "connecting" | "open" | "closed";
  /** Its latest messages, and how many replies have come since the last. */
  sent: Entry[];
  replies: number;
}

function textOf({ opcode, payloadData }: Protocol.Network.WebSocketFrame): string {
  const start = payloadData.slice(0, READ_CHARS);
  return opcode === TEXT_FRAME ? start : Buffer.from(start, "base64").toString();
}

export class SocketWatch {
  readonly #sockets = new Map<string, Socket>();

  constructor(private readonly ledger: Ledger) {}

  listen(cdp: CDPSession, tab: NavigationTracker, worker?: string): void {
    cdp.on("Network.webSocketCreated", ({ requestId, url }) => {
      for (const [id, old] of this.#sockets)
        if (old.document !== old.tab.documents && old.state === "closed") this.#sockets.delete(id);
      this.#sockets.set(requestId, { url, tab, document: tab.documents, state: "connecting", sent: [], replies: 0 });
    });
    cdp.on("Network.webSocketHandshakeResponseReceived", ({ requestId }) => this.#opened(requestId));
    cdp.on("Network.webSocketFrameSent", (event) => this.#sent(event, worker !== undefined));
    cdp.on("Network.webSocketFrameReceived", (event) => this.#received(event));
    cdp.on("Network.webSocketClosed", ({ requestId }) => this.#closed(requestId));
  }

  /** Whether the tab's page has had a socket, and now has none that is open. */
  isDisconnected(tab: NavigationTracker): boolean {
    const own = [...this.#sockets.values()].filter((socket) => socket.tab === tab && socket.document === tab.documents);
    return own.some(({ state }) => state === "closed") && !own.some(({ state }) => state === "open");
  }

  #opened(id: string): void {
    const socket = this.#sockets.get(id);
    if (!socket) return;
    socket.state = "open";
    for (const [other, { tab, state }] of this.#sockets)
      if (tab === socket.tab && state === "closed") this.#sockets.delete(other);
  }

  #sent({ requestId, response: frame }: Protocol.Network.WebSocketFrameSentEvent, inWorker: boolean): void {
    const socket = this.#sockets.get(requestId);
    if (!socket) return;
    const { url, tab } = socket;
    const text = textOf(frame);
    const length =
      frame.opcode === TEXT_FRAME ? frame.payloadData.length : Buffer.byteLength(frame.payloadData, "base64");
    const entry = this.ledger.add({
      ...{ id: crypto.randomUUID(), kind: "socket", method: "WS", url, tabId: tab.id },
      cause: isKeepAlive(text) ? "page" : inWorker ? "worker" : "socket",
      sameSite: siteOf(url) === siteOf(tab.url),
      payload: { ...payloadOf(text), length },
    });
    if (entry) socket.sent = [...socket.sent.slice(1 - KEPT_MESSAGES), entry];
    socket.replies = 0;
  }

  #received({ requestId, response: frame }: Protocol.Network.WebSocketFrameReceivedEvent): void {
    const socket = this.#sockets.get(requestId);
    if (!socket?.sent.length) return;
    const now = performance.now();
    const reply = frame.opcode === TEXT_FRAME && socket.replies++ < READ_REPLIES ? replyOf(textOf(frame), false) : {};
    socket.sent = socket.sent.filter(
      ({ answeredAt = now, reply }) => now - answeredAt < DURATIONS.socketQuiet && !reply?.says,
    );
    for (const entry of socket.sent) {
      const says = reply.says === "yes" || reply.says === "no";
      if (entry.answeredAt === undefined || says)
        this.ledger.update(entry, { answeredAt: entry.answeredAt ?? now, endedAt: now, ...(says && { reply }) });
    }
  }

  #closed(id: string): void {
    const socket = this.#sockets.get(id);
    if (!socket) return;
    if (socket.state === "connecting") this.#sockets.delete(id);
    socket.state = "closed";
    const isLeft = socket.tab.main !== undefined || socket.document !== socket.tab.documents;
    for (const entry of socket.sent.splice(0))
      if (entry.answeredAt === undefined)
        this.ledger.update(entry, { lost: isLeft ? "left" : "closed", endedAt: performance.now() });
  }
}
