import { Type } from "@sinclair/typebox";
import { VIEWPORT_SIDES } from "../../core/browser-options.ts";
import { ErrandError } from "../../core/error.ts";
import { oneOf } from "../../core/schema.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import { isError, messageLine, readConsole } from "../logs/console.ts";
import { isBroken, requestDetails, requestLine } from "../logs/requests.ts";
import { describeOverflow } from "../page/overflow.ts";
import { setViewport } from "../tab/set-viewport.ts";
import { ACTS, browserTool } from "./define.ts";
import { perform, withTab } from "./perform.ts";
import { pageResult } from "./report.ts";

const LISTED_LINES = 30;

interface LogLine {
  text: string;
  failed: boolean;
}

/** The latest lines that hold `find`, each once. Where not all fit, errors are the last to go. */
function listing(title: string, all: LogLine[], find = ""): string {
  const found = all.filter(({ text }) => text.toLowerCase().includes(find.toLowerCase()));
  const distinct = [...Map.groupBy(found, ({ text }) => text).values()];
  const kept = distinct.toSorted(([a], [b]) => Number(a?.failed) - Number(b?.failed)).slice(-LISTED_LINES);
  const lines = distinct
    .filter((same) => kept.includes(same))
    .map((same) => `${same.length > 1 ? `(${same.length} times) ` : ""}${same[0]?.text}`);
  const cut = distinct.length > kept.length ? ` (${kept.length} of ${distinct.length}; find narrows them)` : "";
  return lines.length > 0 ? [`${title}${cut}:`, ...lines].join("\n") : `${title}: nothing${find && " matches"}.`;
}

/** The tools for debugging a page. They would lengthen every prompt, so the model has them only if the operator asks. */
export function debugTools(forModel: boolean): RegisteredTool[] {
  const debugs = {
    needs: "browse",
    readOnly: true,
    traits: { anyPage: true },
    actors: forModel ? undefined : (["script", "caller"] as const),
    openedBy: "ERRAND_MODEL_DEBUG_TOOLS",
  } as const;
  return [
    browserTool("logs", {
      ...debugs,
      description: "List the tab's console messages, exceptions and requests, or those with a text (find).",
      args: { kind: Type.Optional(oneOf(["console", "network"])), find: Type.Optional(Type.String()) },
      handler: ({ kind, find }, ctx) =>
        withTab(ctx, async (tab) => {
          const sections: string[] = [];
          if (kind !== "network") {
            const lines = (await readConsole(tab)).map((it) => ({ text: messageLine(it), failed: isError(it) }));
            sections.push(listing("Console", lines, find));
          }
          if (kind !== "console") {
            const lines = tab.owner.requests
              .of(tab)
              .map(({ id, entry }) => ({ text: `${id}. ${requestLine(tab, entry)}`, failed: isBroken(entry) }));
            sections.push(listing("Network", lines, find));
          }
          return pageResult(ctx, { summary: `Logs of ${tab.url}`, content: sections.join("\n\n") });
        }),
    }),
    browserTool("request", {
      ...debugs,
      description: "Show the headers and bodies of a request, by its number in browser.logs.",
      args: { id: Type.Integer() },
      handler: ({ id }, ctx) =>
        withTab(ctx, async (tab) => {
          const found = tab.owner.requests.of(tab).find((request) => request.id === id);
          if (!found) throw new ErrandError("invalid", `This tab has no request ${id}. browser.logs lists them.`);
          return pageResult(ctx, { summary: `Request ${id}`, content: await requestDetails(tab, found.entry) });
        }),
    }),
    browserTool("resize", {
      ...debugs,
      traits: { ...ACTS, anyPage: true },
      description: "Set the viewport's size, and tell what no longer fits its width.",
      args: { width: Type.Integer(VIEWPORT_SIDES), height: Type.Integer(VIEWPORT_SIDES) },
      async handler(viewport, ctx) {
        const { setup, tabs } = await sessionOf(ctx).pages();
        const options = { navigates: tabs.current?.url === "about:blank", leaves: false };
        const before = tabs.current?.lastSnapshot?.lines;
        const result = await perform(
          ctx,
          async (action) => {
            sessionOf(ctx).config.viewport = viewport;
            setup.options = { ...setup.options, viewport };
            await Promise.all(tabs.all.map(({ cdp }) => setViewport(cdp, viewport)));
            action.summary = `Resized to ${viewport.width}x${viewport.height}.`;
            action.verify = async () => {
              const text = await action.tab.evaluate(describeOverflow);
              if (text) action.events.push({ type: "notice", text });
            };
          },
          options,
        );
        // The layout has changed even if the text has not.
        return Bun.deepEquals(before, tabs.current?.lastSnapshot?.lines) ? { ...result, changes: undefined } : result;
      },
    }),
  ];
}
