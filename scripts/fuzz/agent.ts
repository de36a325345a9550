import type { Script, Tool } from "../../src/index.ts";

/** Runs the fuzzed server's tasks. Their text is never taken for an address. */
const run: Script = async (task, ctx) => {
  if (task === "ask") return await ctx.ask("Which one?");
  ctx.progress(task);
  if (task.startsWith("save")) await ctx.saveFile(task.slice(5), task);
  return task;
};
export default run;

export const tools: Tool[] = [
  { name: "fuzz.echo", description: "Returns its argument", input: { type: "object" }, handler: ({ value }) => value },
];
