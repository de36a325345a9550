// Errand loads this file both as its script and as the operator's tools.
import type { TaskContext } from "../../src/index.ts";

export const tools = [
  { name: "bench.echo", description: "Give the text back", handler: ({ text }: { text: string }): string => text },
];

/** Echoes its task, except for those that go on until they are stopped. */
export default async function run(task: string, ctx: TaskContext): Promise<unknown> {
  const [verb, url = ""] = task.split(" ", 2);
  if (verb === "ask") return await ctx.ask("What is the answer?");
  if (verb === "spin") {
    await fetch(url);
    for (;;);
  }
  if (verb === "browse") await ctx.call("browser.open", { url });
  if (verb === "click") {
    await ctx.call("browser.open", { url });
    for (;;) await ctx.call("browser.click", { target: "Again" });
  }
  return task;
}
