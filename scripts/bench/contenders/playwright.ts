import { CHROMIUM, peerFile } from "../machine.ts";
import { scratchDir } from "../scene.ts";
import { launch } from "../server.ts";
import { type Contender, PEER_SWITCHES, refOf } from "./contender.ts";
import { Mcp } from "./mcp.ts";

export const playwrightMcp = (stack: AsyncDisposableStack, ...flags: string[]): Promise<Mcp> =>
  Mcp.start(stack, ["node", peerFile("node_modules/@playwright/mcp/cli.js"), ...flags]);

/** Tuned: its Chromium outlives each context, it has no fixed wait after an action, and takes no snapshot unasked. */
export const playwright: Contender = {
  name: "Playwright MCP",
  async start(stack) {
    const switches = ["--headless", "--remote-debugging-port=0", `--user-data-dir=${scratchDir(stack)}`];
    const { found: endpoint } = await launch(stack, [CHROMIUM, ...switches, ...PEER_SWITCHES], {
      ready: /DevTools listening on (\S+)\n/,
      env: (HOME) => ({ PATH: process.env.PATH, HOME }),
    });
    const tuning = ["--timeout-settle=0", "--snapshot-mode=none", "--codegen=none", "--viewport-size=1280x720"];
    const mcp = await playwrightMcp(stack, "--isolated", `--cdp-endpoint=${endpoint}`, ...tuning);
    const wholePage = (): Promise<string> => mcp.call("browser_snapshot");
    return {
      async open(url) {
        await mcp.call("browser_navigate", { url });
        const firstView = await wholePage();
        const target = (name: string): string => refOf(firstView, name, /ref=(\w+)/);
        return {
          firstView,
          async submit(values, button, awaited) {
            const fields = Object.entries(values).map(([name, value]) => {
              return { name, value, type: "textbox", target: target(name) };
            });
            if (fields.length > 0) await mcp.call("browser_fill_form", { fields });
            await mcp.call("browser_click", { target: target(button) });
            const view = await wholePage();
            return view.includes(awaited)
              ? view
              : await mcp.call("browser_wait_for", { text: awaited }).then(wholePage);
          },
          wholePage,
          close: async () => void (await mcp.call("browser_close")),
        };
      },
    };
  },
};
