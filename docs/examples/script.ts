// ERRAND_HEADLESS_SCRIPT=docs/examples/script.ts errand run https://shop.example/verify --out results
import type { TaskContext } from "errand";

/** The task is the address of a page that wants a one-time code. */
export default async function run(task: string, ctx: TaskContext): Promise<string> {
  await ctx.call("browser.open", { url: task });
  const code = await ctx.ask("Which code did you receive?");
  ctx.progress("Entering the code");
  await ctx.call("browser.fill", { target: "Code", value: code });
  await ctx.call("browser.click", { target: "Verify" });
  const page = await ctx.call("browser.read");
  await ctx.saveFile("page.md", page);
  return page;
}
