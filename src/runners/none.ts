import type { Runner } from "../core/tool.ts";

/** With no browser, model or script, all that a server can do is call a tool that is named. */
export const explainToolCalls: Runner = async (_task, ctx) => {
  const names = (await ctx.tools("caller")).map(({ name }) => name);
  const offer = names.length > 0 ? `The tools are: ${names.join(", ")}.` : "It has no tools yet; set ERRAND_TOOLS.";
  return ctx.reject(`This server only calls tools. Send the data part {"tool": NAME, "args": {…}}. ${offer}`);
};
