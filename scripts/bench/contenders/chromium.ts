import { CHROMIUM } from "../machine.ts";
import { scratchDir } from "../scene.ts";
import { launch } from "../server.ts";
import { PEER_SWITCHES } from "./contender.ts";

/** Starts a Chromium that lasts as long as the stack, and gives its DevTools endpoint. */
export async function startChromium(stack: AsyncDisposableStack, ...more: string[]): Promise<string> {
  const switches = ["--headless", "--remote-debugging-port=0", `--user-data-dir=${scratchDir(stack)}`];
  const { found } = await launch(stack, [CHROMIUM, ...switches, ...PEER_SWITCHES, ...more], {
    ready: /DevTools listening on (\S+)\n/,
    env: (HOME) => ({ PATH: process.env.PATH, HOME }),
  });
  return found;
}
