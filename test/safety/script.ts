import { appendFileSync } from "node:fs";

/** The first word of a task chooses what it does. */
export default async function run(task, ctx) {
  const [, command, rest] = /^(\S*) ?(.*)$/s.exec(task);
  switch (command) {
    case "ask":
      return await ctx.ask("Which one?");
    case "hang":
      return await new Promise(() => {});
    case "history":
      return JSON.stringify(ctx.history);
    case "save":
      await ctx.saveFile(rest, "private");
      return "saved";
    case "write":
      await ctx.saveFile("filler.bin", new Uint8Array(Number(rest)));
      return "written";
    case "answer":
      await ctx.saveFile("kept.txt", "kept");
      return "x".repeat(Number(rest));
    case "say":
      ctx.progress(rest);
      ctx.emit(rest);
      return rest;
    case "fail":
      return ctx.reject(rest);
    case "throw":
      await ctx.sideEffect();
      throw new Error(rest);
    case "flood":
      for (let line = 0; line < Number(rest); line++) ctx.progress("x".repeat(50_000));
      return "flooded";
    case "gated":
      await fetch(rest);
      return "through ".repeat(10_000);
    case "pay":
      await Bun.sleep(5);
      await ctx.sideEffect();
      appendFileSync(rest, `${ctx.taskId}\n`);
      await ctx.saveFile("receipt.txt", ctx.taskId);
      return "paid";
    case "call":
      return await ctx.call(rest, { task: "hello" });
    default:
      return task;
  }
}
