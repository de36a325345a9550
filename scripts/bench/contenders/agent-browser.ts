import { CHROMIUM, peerFile } from "../machine.ts";
import { browserCommand, type Command } from "./command.ts";
import { type Contender, PEER_SWITCHES, refOf } from "./contender.ts";
import { Mcp } from "./mcp.ts";

const binary = (): string => peerFile(`node_modules/agent-browser/bin/agent-browser-linux-${process.arch}`);
const QUIET = { AGENT_BROWSER_NO_VERSION_CHECK: "1" };

export const agentBrowserMcp = (stack: AsyncDisposableStack): Promise<Mcp> =>
  Mcp.start(stack, [binary(), "mcp"], QUIET);

export function agentBrowserCommand(stack: AsyncDisposableStack): Command {
  return browserCommand(stack, [binary()], {
    ...QUIET,
    AGENT_BROWSER_EXECUTABLE_PATH: CHROMIUM,
    AGENT_BROWSER_ARGS: PEER_SWITCHES.join("\n"),
    AGENT_BROWSER_IDLE_TIMEOUT_MS: "600000",
  });
}

/** The native client, with all the steps that need no look in between sent as one batch. */
export const agentBrowser: Contender = {
  name: "agent-browser",
  async start(stack) {
    const run = agentBrowserCommand(stack);
    const batch = (...steps: string[][]): Promise<string> =>
      run(["batch", "--bail"], new Blob([JSON.stringify(steps)]));
    let used = false;
    return {
      async open(url, awaited) {
        // A browser that has just started is fresh already. Its first page stays, since the last cannot be closed.
        const isFirst = !used;
        used = true;
        const wait = awaited ? [["wait", "--text", awaited]] : [];
        let view = await batch(...(isFirst ? [] : [["window", "new"]]), ["open", url], ...wait, ["snapshot"]);
        const ref = (name: string): string => `@${refOf(view, name, /ref=(e\d+)/)}`;
        return {
          firstView: view,
          async submit(fields, button, awaited) {
            const fills = Object.entries(fields).map(([name, value]) => ["fill", ref(name), value]);
            view = await batch(...fills, ["click", ref(button)], ["wait", "--text", awaited], ["snapshot"]);
            return view;
          },
          wholePage: () => run(["snapshot"]),
          close: async () => void (await run(isFirst ? ["open", "about:blank"] : ["tab", "close"])),
        };
      },
    };
  },
};
