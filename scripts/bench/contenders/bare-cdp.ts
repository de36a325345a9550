import type { CDPSession } from "puppeteer-core";
import { BrowserWebSocketTransport } from "puppeteer-core/internal/common/BrowserWebSocketTransport.js";
import { Connection } from "../../../src/browser/puppeteer-internals.ts";
import { FLOOR } from "../race.ts";
import { startChromium } from "./chromium.ts";
import type { Contender } from "./contender.ts";

const PATIENCE_MS = 30_000;

/** Runs in the page: its text, at the first change that puts `awaited` into it. */
function textHolding(awaited: string): Promise<string> {
  return new Promise((resolve) => {
    const check = (): void => {
      if (document.readyState === "loading" || !document.body?.textContent.includes(awaited)) return;
      observer.disconnect();
      resolve(document.body.textContent);
    };
    const observer = new MutationObserver(check);
    observer.observe(document, { subtree: true, childList: true, characterData: true });
    document.addEventListener("readystatechange", check);
    check();
  });
}

/** Runs in the page: focuses the field or button with this name, and gives its middle. */
function focusOn(name: string): { x: number; y: number } {
  const named = [...document.querySelectorAll<HTMLInputElement>("input, button")].find(
    (element) => (element.labels?.[0] ?? element).textContent.trim() === name,
  );
  if (!named) throw new Error(`Nothing is named ${name}`);
  named.focus();
  const { x, y, width, height } = named.getBoundingClientRect();
  return { x: x + width / 2, y: y + height / 2 };
}

async function evaluate<T>(cdp: CDPSession, run: (text: string) => T, text: string): Promise<Awaited<T>> {
  const expression = `(${run})(${JSON.stringify(text)})`;
  const call = { expression, awaitPromise: true, returnByValue: true };
  const { result, exceptionDetails } = await cdp.send("Runtime.evaluate", call, { timeout: PATIENCE_MS });
  if (exceptionDetails) throw new Error(exceptionDetails.exception?.description);
  return result.value;
}

async function waitFor(cdp: CDPSession, awaited: string): Promise<string> {
  for (;;) {
    try {
      return await evaluate(cdp, textHolding, awaited);
    } catch (error) {
      if (!/navigated|context was destroyed/.test(String(error))) throw error;
    }
  }
}

/** The same navigation and input, in a context made in advance, with no checks, no proxy and no snapshot but the page's text. */
export const bareCdp: Contender = {
  name: FLOOR,
  async start(stack) {
    const endpoint = await startChromium(stack, "--disable-features=DeferRendererTasksAfterInput,RenderDocument");
    const silent = (): undefined => undefined;
    const transport = await BrowserWebSocketTransport.create(endpoint, undefined, silent);
    const browser = new Connection(endpoint, transport, 0, undefined, false, undefined, silent);
    stack.defer(() => browser.dispose());
    const newPage = async (): Promise<{ cdp: CDPSession; browserContextId: string }> => {
      const { browserContextId } = await browser.send("Target.createBrowserContext");
      const page = { url: "about:blank", browserContextId, width: 1280, height: 720 };
      const { targetId } = await browser.send("Target.createTarget", page);
      const { sessionId } = await browser.send("Target.attachToTarget", { targetId, flatten: true });
      return { cdp: browser.session(sessionId) as unknown as CDPSession, browserContextId };
    };
    let next = await newPage();
    return {
      async open(url, awaited = "") {
        const { cdp, browserContextId } = next;
        await cdp.send("Page.navigate", { url });
        return {
          firstView: await waitFor(cdp, awaited),
          async submit(fields, button, awaited) {
            for (const [name, text] of Object.entries(fields)) {
              await evaluate(cdp, focusOn, name);
              await cdp.send("Input.insertText", { text });
            }
            const press = { ...(await evaluate(cdp, focusOn, button)), button: "left", clickCount: 1 } as const;
            const types = ["mousePressed", "mouseReleased"] as const;
            await Promise.all(types.map((type) => cdp.send("Input.dispatchMouseEvent", { ...press, type })));
            return await waitFor(cdp, awaited);
          },
          wholePage: () => waitFor(cdp, ""),
          async close() {
            await browser.send("Target.disposeBrowserContext", { browserContextId });
            next = await newPage();
          },
        };
      },
    };
  },
};
