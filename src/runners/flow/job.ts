import { fillText, namesIn, readTemplate, valuesFor } from "../../core/template.ts";
import type { Runner } from "../../core/tool.ts";
import type { Work } from "../../core/work.ts";
import { runSteps } from "../steps/index.ts";
import { parseSteps } from "../steps/parse.ts";
import { fillArguments, isSkipped } from "./fill.ts";

/** A template as work. `runner` takes the filled text where the template is not run as plain steps. */
export function templateWork(task: string, runner?: Runner): Work {
  const names = namesIn(task);
  return {
    input: { properties: Object.fromEntries(names.map((name) => [name, { type: "string" }])), required: names },
    async run(ctx, args) {
      const values = valuesFor(names, args);
      if (runner) return await runner(fillText(task, values), ctx);
      const steps = readTemplate(task, parseSteps).filter(({ tool, args }) => !isSkipped(tool, args, values));
      const filled = steps.map(({ tool, args }) => ({ tool, args: fillArguments(args, values) }));
      return await runSteps(filled, ctx);
    },
  };
}
