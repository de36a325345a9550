// ERRAND_TOOLS=docs/examples/tools.ts errand serve
import type { TaskContext } from "errand";

export const tools = [
  {
    name: "myapp.greet",
    description: "Greet someone by name",
    input: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    readOnly: true,
    handler: ({ name }: { name: string }) => `Hello, ${name}!`,
  },
  {
    name: "myapp.count_links",
    description: "Count the links on a page",
    input: { type: "object", properties: { url: { type: "string" } }, required: ["url"] },
    readOnly: true,
    async handler({ url }: { url: string }, ctx: TaskContext) {
      await ctx.call("browser.open", { url });
      return { links: await ctx.call("browser.evaluate", { expression: "document.links.length" }) };
    },
  },
];
