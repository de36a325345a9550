// Stops a context's requests and socket messages before they leave, and hands them to its gate.
import type { CDPSession, Protocol } from "puppeteer-core";
import { within } from "../../core/time.ts";
import type { BrowserContext } from "../host/browser-context.ts";
import type { Chromium } from "../host/chromium.ts";
import type { PausedRequest } from "../host/interceptor.ts";
import type { Entry } from "../ledger/entries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { payloadOf } from "../ledger/payload.ts";
import { READ_METHOD } from "../ledger/rules.ts";
import { SOCKET_HOLD } from "../page/tracker/channel.ts";
import type { HeldWrite } from "./write-gate.ts";

/** The page may tell of a request a moment after Chromium has paused it. */
const ENTRY_MS = 1000;

const guarded = new WeakMap<Chromium, Set<BrowserContext>>();
const bound = new WeakSet<CDPSession>();

/**
 * Requests are paused for the whole browser, for as long as any context needs it. A page's own session would send what
 * it holds when its tab closes, and never sees the beacon of a page that is being left.
 */
export async function holdWrites(context: BrowserContext, isShared: boolean): Promise<void> {
  const { chromium, setup } = context;
  const contexts = guarded.getOrInsertComputed(chromium, () => {
    chromium.connection.on("Fetch.requestPaused", (request) => {
      paused(chromium, request as PausedRequest, isShared).catch(chromium.onError);
    });
    return new Set();
  });
  contexts.add(context);
  await chromium.connection.send("Fetch.enable", { patterns: [{ urlPattern: "*" }] });
  await setup.prepareEach((cdp) => holdMessages(cdp, context));
}

/** For a context that has been disposed of. */
export async function stopHolding(context: BrowserContext): Promise<void> {
  const contexts = guarded.get(context.chromium);
  if (contexts?.delete(context) && contexts.size === 0) await context.chromium.connection.send("Fetch.disable");
}

/** In a browser that is shared with a person, a frame that nobody knows is theirs. */
async function paused(chromium: Chromium, event: PausedRequest, isShared: boolean): Promise<unknown> {
  const { connection, contexts } = chromium;
  const { requestId, request, frameId, resourceType } = event;
  const navigates = resourceType === "Document";
  // An aborted form stays on the page, where any other error would replace it.
  const errorReason = navigates ? "Aborted" : "BlockedByClient";
  const release = (send: boolean): Promise<boolean> =>
    (send
      ? connection.send("Fetch.continueRequest", { requestId })
      : connection.send("Fetch.failRequest", { requestId, errorReason })
    ).then(
      () => true,
      () => false,
    );
  if (READ_METHOD.test(request.method)) return await release(true);
  const known = (): string | undefined =>
    contexts.entries().find(([, { tabs }]) => tabs.visited.frames.has(frameId))?.[0];
  // A service worker's or a shared worker's request names the worker in place of a frame.
  const contextId =
    known() ??
    (await connection.send("Target.getTargetInfo", { targetId: frameId }).then(
      ({ targetInfo }) => targetInfo.browserContextId ?? "",
      () => Bun.sleep(ENTRY_MS).then(known),
    ));
  const context = [...(guarded.get(chromium) ?? [])].find(({ id }) => id === contextId);
  if (!context) return await release(contextId !== undefined || isShared);
  const { method, url, hasPostData, postDataEntries = [] } = request;
  const bytes = Buffer.concat(postDataEntries.map(({ bytes = "" }) => Buffer.from(bytes, "base64")));
  const body = bytes.toString();
  const opaque = Boolean(hasPostData) && (!body || postDataEntries.some(({ bytes }) => bytes === undefined));
  const write = { method, url, bytes, body, payload: payloadOf(body, opaque), navigates, release };
  const found = entryOf(event, context.ledger).then((entry): HeldWrite => ({ ...write, entry }));
  return await context.writes.decide(found, context.ledger);
}

async function entryOf({ networkId, redirectedRequestId }: PausedRequest, ledger: Ledger): Promise<Entry | undefined> {
  // After a redirect, the entry stands for a request that has been sent.
  if (!networkId || redirectedRequestId) return undefined;
  for (const deadline = performance.now() + ENTRY_MS; performance.now() < deadline; ) {
    const entry = ledger.actions.flatMap(({ entries }) => entries).find(({ id }) => id === networkId);
    if (entry) return entry;
    await within(deadline - performance.now(), ledger.changed.next);
  }
}

/** Chromium cannot pause a socket's message, so the page's tracker keeps it back for as long as this binding exists. */
function holdMessages(cdp: CDPSession, context: BrowserContext): Promise<unknown> {
  cdp.on("Runtime.bindingCalled", (call) => void held(cdp, call, context).catch(context.onError));
  bound.add(cdp);
  return bind(cdp);
}

function bind(cdp: CDPSession): Promise<unknown> {
  return Promise.all([cdp.send("Runtime.enable"), cdp.send("Runtime.addBinding", { name: SOCKET_HOLD })]);
}

/** Enables the Runtime domain anew, which replays the console. Gives a way to put it back as it was. */
export async function replayRuntime(cdp: CDPSession): Promise<() => Promise<unknown>> {
  if (bound.has(cdp)) await Promise.all([cdp.send("Runtime.disable"), bind(cdp)]);
  else await cdp.send("Runtime.enable");
  return async () => bound.has(cdp) || (await cdp.send("Runtime.disable"));
}

async function held(
  cdp: CDPSession,
  call: Protocol.Runtime.BindingCalledEvent,
  context: BrowserContext,
): Promise<void> {
  const [, id, url = "", kind, content = ""] = /^(\d+) (\S+) (opaque|binary)?:(.*)$/s.exec(call.payload) ?? [];
  if (call.name !== SOCKET_HOLD || !id) return;
  const release = async (send: boolean): Promise<boolean> => {
    const expression = `globalThis[Symbol.for("${SOCKET_HOLD}")](${id}, ${send})`;
    const reply = await cdp
      .send("Runtime.evaluate", { expression, contextId: call.executionContextId })
      .catch(() => {});
    return reply?.result.value === true;
  };
  const bytes = Buffer.from(content, kind === "binary" ? "latin1" : "utf8");
  const body = bytes.toString();
  const write = { method: "WS", url, bytes, body, payload: payloadOf(body, kind === "opaque"), release };
  await context.writes.decide(write, context.ledger);
}
