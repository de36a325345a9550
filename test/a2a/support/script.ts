/** The first word of a task chooses what it does. */
export default async function run(task, ctx) {
  const [command, rest] = [task.split(" ", 1)[0], task.slice(task.indexOf(" ") + 1)];
  switch (command) {
    case "work":
      ctx.progress("looking");
      await ctx.call("demo.greet", { name: "Ada" });
      ctx.emit("found it");
      return "done";
    case "ask":
      return `code ${await ctx.ask("Which code?")}`;
    case "sign-in":
      return await ctx.ask("Sign in first", { auth: true });
    case "gated":
      ctx.progress("before");
      ctx.publish({ id: "rows", parts: [{ kind: "text", text: "a" }], lastChunk: false });
      await fetch(rest);
      ctx.publish({ id: "rows", parts: [{ kind: "text", text: "b" }], append: true });
      ctx.progress("after");
      return "through";
    case "hang":
      ctx.progress("hanging");
      return await new Promise(() => {});
    case "files":
      await ctx.saveFile("rows.csv", "a,b\n");
      await ctx.saveFile("big.bin", new Uint8Array(300_000));
      return "saved";
    case "json":
      return JSON.parse(rest);
    case "inspect":
      return {
        file: await Bun.file(`${ctx.workspaceDir}/note.txt`).text(),
        data: ctx.message.parts.find(({ kind }) => kind === "data").data,
      };
    case "schema":
      return { schema: ctx.outputSchema };
    case "shell":
      return await ctx.call("shell.run", { command: "true" });
    case "reject":
      return ctx.reject("not my job");
    case "fail":
      await ctx.sideEffect();
      throw new Error("it broke");
    default:
      return task;
  }
}
