// Infers parameters for a task that was written without placeholders.
import { ASK_STEP } from "../../core/flow.ts";
import { looseName, type Values } from "../../core/template.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { partsOf } from "./generalize.ts";
import { hasWords, SECRET, wordsOf } from "./patterns.ts";
import { literalsIn } from "./program.ts";
import type { DoneStep } from "./recording.ts";

const NO_NAME =
  /^(with|in|to|for|of|the|an?|as|and|on|at|is|named|called|click|check|uncheck|type|select|fill|hover|link|button|checkbox|option|row|css|id|input|textbox|combobox|\d.*)$/;

/** Each value that was typed or chosen, and each record that the task named, under the name that a person would give it. */
export function parametersIn(task: string, actions: readonly DoneStep[], tools: readonly RegisteredTool[]): Values {
  const values: Values = {};
  const answers = actions.flatMap(({ tool, args }) => (tool === ASK_STEP ? String(args.answer).trim() : []));
  const add = (value: string, labels: (string | undefined)[], isField: boolean): string | undefined => {
    const wordBefore = task.includes(value) ? wordsOf(task.slice(0, task.indexOf(value))).at(-1) : undefined;
    const words = [...labels, wordBefore].map((it) =>
      wordsOf(
        (it ?? "")
          .normalize("NFKD")
          .replace(/(?<=[a-z])\p{M}/giu, "")
          .normalize(),
      ),
    );
    const base =
      words
        .find((it) => it.some((word) => !NO_NAME.test(word)))
        ?.slice(0, 4)
        .join("_") ?? (isField ? "text" : "name");
    const same = Object.keys(values).find(
      (name) => values[name] === value && (!isField || name.startsWith(base) || /confirm|again|repeat/.test(base)),
    );
    if (same) return same;
    let name = base;
    for (let count = 2; Object.keys(values).some((it) => looseName(it) === looseName(name)); count++)
      name = `${base}_${count}`;
    values[name] = value;
    return name;
  };

  let focused: string | undefined;
  for (const step of actions) {
    const literals = step.calls.length > 0 ? literalsIn(String(step.args.code)) : undefined;
    for (const call of literals ? step.calls : [step]) {
      const typedArg = tools.find(({ name }) => name === call.tool)?.traits?.typedArg ?? "";
      const value = call.args[typedArg];
      const [found, written] = [call.targets?.target, call.args.target].map((it) => partsOf(String(it ?? "")));
      // A selector makes a poor parameter name, so take the control's name from the step's summary.
      const label = found?.name.replace(
        /^css=.*?([\w-]+)\W*$/,
        (_, word) => /^\w+ \w+ "(.+?)"/.exec(call.summary)?.[1] ?? word,
      );
      const isOwn = typeof value === "string" && (!literals || (literals.includes(value) && task.includes(value)));
      if (isOwn && value && value.search(SECRET) < 0 && !answers.includes(value)) {
        const name = add(value, call.args.target ? [label] : [focused], true);
        if (!literals) call.template = { ...call.args, [typedArg]: `{{${name}}}` };
      }
      const { isRecord, cells = [], columns = {} } = call.rows?.target ?? {};
      const named = isRecord ? [written?.row, ...cells, found?.row] : [];
      const record = named.find((text) => text && task.includes(text) && hasWords(task, text));
      if (record && !Object.values(values).some((it) => hasWords(record, it))) add(record, [columns[record]], false);
      focused = label || focused;
    }
  }
  return values;
}
