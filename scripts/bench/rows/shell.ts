// One process for each command, as an agent in a shell runs them.
import { ERRAND } from "../../../test/support/errand.ts";
import { agentBrowserCommand } from "../contenders/agent-browser.ts";
import { browserCommand, type Command } from "../contenders/command.ts";
import { CHROMIUM } from "../machine.ts";
import { countTokens, freshMark, mustHold, timed } from "../measure.ts";
import type { Scene } from "../scene.ts";
import { FETCH_MS } from "../site.ts";
import type { Goal, Row } from "./row.ts";

interface Shell {
  name: string;
  run: Command;
  /** Clicks the page's button in one command, which shows the result. Errand is not told what to wait for. */
  click(awaited: string): Promise<string>;
}

function shellsOf({ stack, options }: Scene): Shell[] {
  const { ERRAND_BROWSER_NO_SANDBOX } = process.env;
  const run = browserCommand(stack, [...ERRAND, "browser"], {
    ERRAND_BROWSER_BIN: CHROMIUM,
    ERRAND_BROWSER_NO_SANDBOX,
  });
  const errand: Shell = { name: "Errand", run, click: () => run(["click", "css=button"]) };
  if (options.alone) return [errand];
  const peer = agentBrowserCommand(stack);
  const click: Shell["click"] = (awaited) =>
    peer(
      ["batch", "--bail"],
      new Blob([JSON.stringify([["click", "button"], ["wait", "--text", awaited], ["snapshot"]])]),
    );
  return [errand, { name: "agent-browser", run: peer, click }];
}

function shellRow(
  id: string,
  title: string,
  goal: Goal,
  work: (shell: Shell, balance: string) => Promise<string>,
): Row {
  return {
    id,
    title,
    unit: "ms",
    goals: [goal],
    warmUps: 3,
    rounds: 30,
    enter: async (scene) =>
      shellsOf(scene).map((shell) => ({
        name: shell.name,
        async measure() {
          const mark = freshMark();
          await shell.run(["open", scene.site.url("/bank", mark)]);
          await Bun.sleep(scene.options.think);
          const [value, view] = await timed(() => work(shell, `Balance of ${mark}`));
          return { value, tokens: await countTokens(view) };
        },
      })),
  };
}

export const shellCommand = shellRow(
  "shell",
  "A shell command: the snapshot of a small page",
  { behindAtMost: 20 },
  async ({ run }) => {
    const view = await run(["snapshot"]);
    mustHold(view, "Refresh", "Not loaded");
    return view;
  },
);

export const shellClick = shellRow(
  "shell-click",
  `A shell command: a click whose fetch takes ${FETCH_MS} ms`,
  { times: 1 },
  async ({ click }, balance) => {
    const view = await click(balance);
    mustHold(view, balance);
    return view;
  },
);
