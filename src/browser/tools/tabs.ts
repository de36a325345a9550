import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { finishWork } from "../host/finish-work.ts";
import { sessionOf } from "../host/session-of.ts";
import type { Tabs } from "../host/tabs.ts";
import type { Action } from "../tab/actions/action.ts";
import type { Tab } from "../tab/tab.ts";
import { browserTool, NAVIGATES } from "./define.ts";
import { perform } from "./perform.ts";
import { pageResult, report } from "./report.ts";

const LEAVE_MS = 2000;

export const tabsTool = browserTool("tabs", {
  description: "List tabs, select or close one, or open a URL in one.",
  args: {
    select: Type.Optional(Type.Integer()),
    close: Type.Optional(Type.Integer()),
    open: Type.Optional(Type.String()),
  },
  needs: "browse",
  readOnly: true,
  traits: NAVIGATES,
  async handler({ select, close, open }, ctx) {
    if ([select, close, open].filter((given) => given !== undefined).length > 1) {
      throw new ErrandError("invalid", "Give only one of select, close and open.");
    }
    const context = await sessionOf(ctx).pages();
    const { tabs } = context;
    await tabs.arrived();
    if (select !== undefined) {
      tabs.select(numbered(tabs, select));
      return await report(ctx, `Switched to tab ${select}.`);
    }
    if (close !== undefined) {
      const tab = numbered(tabs, close);
      await finishWork(context, ctx.signal);
      if (await warnsOnLeaving(tab, tabs)) return await report(ctx, `Tab ${close} is still open.`);
      tabs.close(tab);
      return await report(ctx, `Closed tab ${close}.\n${listing(tabs)}`);
    }
    if (open !== undefined) {
      const tab = await tabs.add();
      const inNewTab = async (action: Action): Promise<void> => {
        await tab.navigate(open, action.signal);
        action.summary = `Opened tab ${tabs.numberOf(tab)}.`;
      };
      return await perform(ctx, inNewTab, { navigates: true, leaves: false }).catch((error) => {
        tabs.close(tab);
        throw error;
      });
    }
    return pageResult(ctx, { summary: listing(tabs) });
  },
});

/** Asks the page as a person's closing would. One that is already asking, or does not answer, has no say. */
async function warnsOnLeaving(tab: Tab, tabs: Tabs): Promise<boolean> {
  const { cdp, watchdog, dialog } = tab;
  if (dialog) return false;
  // Only the current tab's dialog is kept open.
  tabs.select(tab);
  cdp.send("Page.close").catch(watchdog.onError);
  // The guard ends the wait as soon as the tab closes or shows its warning.
  await watchdog.guard(Bun.sleep(LEAVE_MS)).catch(watchdog.onError);
  return watchdog.dialog !== undefined;
}

function numbered(tabs: Tabs, number: number): Tab {
  const tab = tabs.all[number - 1];
  if (!tab) throw new ErrandError("invalid", `There is no tab ${number}. ${listing(tabs)}`);
  return tab;
}

function listing(tabs: Tabs): string {
  const { all, current } = tabs;
  const lines = all.map((tab, index) => {
    const words = [
      `${index + 1}.`,
      tab.title && JSON.stringify(tab.title),
      tabs.stateOf(tab).page.url.slice(0, 200),
      tab === current && "(current)",
    ];
    return words.filter(Boolean).join(" ");
  });
  return [`${all.length} ${all.length === 1 ? "tab is" : "tabs are"} open.`, ...lines].join("\n");
}
