import { until } from "../support/wait.ts";

/** Tasks for every API, chosen by their first word. */
const SCRIPT = `export default async (task, ctx) => {
  const [word, ...rest] = task.split(" ");
  if (word === "fail") throw new Error("The card was declined");
  if (word === "ask") return "You said " + (await ctx.ask("Which code?"));
  if (word === "history") return JSON.stringify(ctx.history);
  if (word === "data") return { total: 3 };
  if (word === "read") return await Bun.file(ctx.workspaceDir + "/" + rest[0]).text();
  if (word === "hang") {
    await ctx.sideEffect();
    ctx.progress("hanging");
    await new Promise((resolve) => ctx.signal.addEventListener("abort", resolve));
  }
  if (word === "file") await ctx.saveFile("rows (1).csv", "a,b\\n");
  ctx.progress("working on it");
  return "Did: " + task;
};`;

export const files = { "script.js": SCRIPT };

/** The states of the tasks that were given this text. */
export async function statesOf(errand, text) {
  const { tasks } = await (await errand.fetch("/a2a/v1/tasks?pageSize=100")).json();
  return tasks
    .filter(({ history }) => history[0].parts[0].text === text)
    .map(({ status }) => status.state.slice(11).toLowerCase());
}

export function reaches(errand, text, state) {
  return until(async () => (await statesOf(errand, text)).includes(state), `${text}: ${state}`);
}
