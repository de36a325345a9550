import type { Tool } from "../../src/index.ts";

/** Asks before it buys. The shop's price changes with each visit, so a task that runs again asks something else. */
const buy: Tool<{ url: string }> = {
  name: "shop.buy",
  description: "Buys at a price that the caller has agreed to",
  // Its own steps mark the side effect, so that it can run again while it has only asked.
  readOnly: true,
  async handler({ url }, ctx) {
    const price = /Price (\d+)/.exec(await ctx.call("browser.open", { url }))?.[1];
    const agreed = await ctx.ask(`Buy at ${price}?`);
    await ctx.call("browser.fill", { target: "Agreed", value: agreed });
    return await ctx.call("browser.click", { target: "Buy" });
  },
};

export const tools = [buy];
