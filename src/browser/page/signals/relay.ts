import { CHANNEL } from "../tracker/channel.ts";
import { findChallenge } from "./challenges.ts";
import { printCopy } from "./print-copy.ts";
import type { PageSignal } from "./signal.ts";

/** Given by the host. */
declare const signalPrefix: string;

const told = new Set<string>();

/** An address holds 2 MB. */
const PIECE_CHARS = 1_000_000;

/** As synchronous requests that go nowhere, which Chromium reports even if the frame closes at once. */
function send(signal: PageSignal): void {
  const text = `${encodeURIComponent(JSON.stringify(signal))};`;
  for (let at = 0; at < text.length; at += PIECE_CHARS) {
    const request = new XMLHttpRequest();
    request.open("GET", signalPrefix + text.slice(at, at + PIECE_CHARS), false);
    request.send();
  }
}

function sendOnce(signal: PageSignal | undefined): void {
  const key = JSON.stringify(signal);
  if (!signal || told.has(key) || told.size > 20) return;
  told.add(key);
  send(signal);
}

/** A popup's first page takes over the window of its blank one, where this script has run already. */
function relay(type: string, listener: (event: CustomEvent) => void): void {
  performance.addEventListener(type, (event) => {
    event.stopImmediatePropagation();
    listener(event as CustomEvent);
  });
}

relay(CHANNEL.print, () => send({ type: "print", html: printCopy(document), origin, title: document.title }));
relay(CHANNEL.wanted, ({ detail }) => sendOnce({ type: "wanted", feature: `${detail}`.slice(0, 20) }));

const check = (): void => sendOnce(findChallenge());
if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", check);
else queueMicrotask(check);
document.addEventListener("load", ({ target }) => target instanceof HTMLIFrameElement && check(), true);
