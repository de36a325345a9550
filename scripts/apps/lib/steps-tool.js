// Runs a batch's row on a version of Errand that takes `each` only with a tool.
export const tools = [
  {
    name: "suite.steps",
    description: "Calls these tools in order.",
    input: { type: "object", properties: { steps: { type: "array" } }, required: ["steps"] },
    async handler({ steps }, ctx) {
      for (const { tool, args } of steps) await ctx.call(tool, args);
      return "Done";
    },
  },
];
