import { peerFile } from "../machine.ts";
import { startChromium } from "./chromium.ts";
import { type Contender, refOf } from "./contender.ts";
import { Mcp } from "./mcp.ts";

export const playwrightMcp = (stack: AsyncDisposableStack, ...flags: string[]): Promise<Mcp> =>
  Mcp.start(stack, ["node", peerFile("node_modules/@playwright/mcp/cli.js"), ...flags]);

/** Tuned: its Chromium outlives each context, it has no fixed wait after an action, and takes no snapshot unasked. */
export const playwright: Contender = {
  name: "Playwright MCP",
  async start(stack) {
    const endpoint = await startChromium(stack);
    const tuning = ["--timeout-settle=0", "--snapshot-mode=none", "--codegen=none", "--viewport-size=1280x720"];
    const mcp = await playwrightMcp(stack, "--isolated", `--cdp-endpoint=${endpoint}`, ...tuning);
    const wholePage = (): Promise<string> => mcp.call("browser_snapshot");
    const pageHolding = async (text: string): Promise<string> => {
      const view = await wholePage();
      return view.includes(text) ? view : await mcp.call("browser_wait_for", { text }).then(wholePage);
    };
    return {
      async open(url, awaited = "") {
        await mcp.call("browser_navigate", { url });
        let view = await pageHolding(awaited);
        const target = (name: string): string => refOf(view, name, /ref=(\w+)/);
        return {
          firstView: view,
          async submit(values, button, awaited) {
            const fields = Object.entries(values).map(([name, value]) => {
              return { name, value, type: "textbox", target: target(name) };
            });
            if (fields.length > 0) await mcp.call("browser_fill_form", { fields });
            await mcp.call("browser_click", { target: target(button) });
            view = await pageHolding(awaited);
            return view;
          },
          wholePage,
          close: async () => void (await mcp.call("browser_close")),
        };
      },
    };
  },
};
