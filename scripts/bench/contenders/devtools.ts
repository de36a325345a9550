import { CHROMIUM, peerFile } from "../machine.ts";
import { type Contender, PEER_SWITCHES, refOf } from "./contender.ts";
import { Mcp } from "./mcp.ts";

export function devtoolsMcp(stack: AsyncDisposableStack): Promise<Mcp> {
  const flags = ["--headless", "--isolated", "--no-usage-statistics", "--no-performance-crux", "--viewport=1280x720"];
  const browser = [`--executable-path=${CHROMIUM}`, ...PEER_SWITCHES.map((name) => `--chrome-arg=${name}`)];
  const command = ["node", peerFile("node_modules/.bin/chrome-devtools-mcp"), ...flags, ...browser];
  return Mcp.start(stack, command, { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1" });
}

export const devtools: Contender = {
  name: "Chrome DevTools MCP",
  async start(stack) {
    const mcp = await devtoolsMcp(stack);
    return {
      async open(url, awaited = "") {
        const pages = await mcp.call("new_page", { url, isolatedContext: crypto.randomUUID() });
        const pageId = Number(/^(\d+):.*\[selected\]/m.exec(pages)?.[1]);
        const call = (tool: string, args?: object): Promise<string> => mcp.call(tool, { pageId, ...args });
        const holding = async (text: string, seen: string): Promise<string> =>
          seen.includes(text) ? seen : await call("wait_for", { text: [text] });
        let view = await holding(awaited, await call("take_snapshot"));
        const uid = (name: string): string => refOf(view, name, /uid=(\w+)/);
        return {
          firstView: view,
          async submit(fields, button, awaited) {
            const elements = Object.entries(fields).map(([name, value]) => ({ uid: uid(name), value }));
            if (elements.length > 0) await call("fill_form", { elements });
            view = await holding(awaited, await call("click", { uid: uid(button), includeSnapshot: true }));
            return view;
          },
          wholePage: () => call("take_snapshot"),
          close: async () => void (await call("close_page")),
        };
      },
    };
  },
};
