import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { allows, settingsFor } from "../../core/policy.ts";
import type { ToolContext } from "../../core/tool.ts";
import { savedFormatOf, saveTable } from "../../files/rows.ts";
import { withPage } from "../read/source.ts";
import type { Action } from "../tab/actions/action.ts";
import type { Tab } from "../tab/tab.ts";
import { chooseTable } from "../table/choose.ts";
import { MAX_ROWS, TableReader, type TableReading, type TableRequest } from "../table/reader.ts";
import { browserTool } from "./define.ts";
import { pageResult } from "./report.ts";

const SAMPLE_ROWS = 3;
/** The share of the task's wall clock that is kept for saving the rows and answering. */
const TIME_KEPT = 0.2;

export const tableTool = browserTool("table", {
  description:
    'All rows of a table, grid or list. next: "auto" or its next-page control. save: a .csv, .json or .xlsx name.',
  args: {
    target: Type.Optional(Type.String()),
    next: Type.Optional(Type.String()),
    limit: Type.Optional(Type.Integer({ minimum: 1, maximum: MAX_ROWS })),
    save: Type.Optional(Type.String()),
  },
  needs: "browse",
  readOnly: true,
  traits: { replayable: true, reports: true, navigates: true },
  async handler({ target, next, limit, save }, ctx) {
    if (save) savedFormatOf(save);
    if (next && !allows(ctx.policy, "act")) {
      throw new ErrandError(
        "forbidden",
        `next clicks, which is not allowed by policy. It needs ${settingsFor("act")}.`,
      );
    }
    // Nothing shows that the control only turns the page.
    if (next) await ctx.sideEffect();
    const isOutOfTime = (): boolean => ctx.timeLeftMs() < ctx.options.wallClockSecs * 1000 * TIME_KEPT;
    const request = { next: next?.trim(), limit, isOutOfTime };
    const { reason, isAsAsked, ...table } = await withPage(ctx, (tab) => readTable(tab, target?.trim(), request, ctx));
    const status = { complete: !reason, ...(reason && { reason }) };
    const count = table.rows.length;
    const summary = `Read ${count} rows of ${table.columns.length} columns.${reason ? ` They are not all. ${reason}` : ""}`;
    const file = save && (await saveTable(ctx, save, table)).filename;
    const saved = file ? `${summary} Saved ${JSON.stringify(file)}.` : summary;
    // Nobody reads the result of a plain step or a flow's step.
    if (ctx.quiet === "always" && !isAsAsked) throw new ErrandError("failed", saved);
    const sample = file && { file, count, rows: table.rows.slice(0, SAMPLE_ROWS) };
    return pageResult(ctx, { summary: saved, value: { ...status, ...table, ...sample } });
  },
});

async function readTable(
  tab: Tab,
  target: string | undefined,
  request: TableRequest,
  ctx: ToolContext,
): Promise<TableReading> {
  const { signal, secrets } = ctx;
  const targets = {};
  const action: Action = { tab, input: tab.input(signal), signal, secrets, events: [], targets };
  await tab.begin({ kind: "passive" });
  try {
    return await new TableReader(action, await chooseTable(action, target), request).read();
  } finally {
    if (Object.keys(targets).length > 0) ctx.note({ targets });
    tab.end();
  }
}
