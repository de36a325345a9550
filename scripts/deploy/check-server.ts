// Gives real tasks to the Errand on port 8080 of this network namespace, and looks at the Chromium that it runs.
import assert from "node:assert/strict";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { startSite } from "../../docs/examples/hr/site.ts";

const ENDPOINT = "http://127.0.0.1:8080/a2a/v1";

/** The answer, and the bytes of the first file. */
async function send(text: string): Promise<{ answer: string; file: Buffer }> {
  const message = { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const response = await fetch(`${ENDPOINT}/message:send`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.ERRAND_A2A_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ message }),
  });
  const { task } = await response.json();
  assert.equal(task.status.state, "TASK_STATE_COMPLETED", JSON.stringify(task.status));
  return { answer: task.status.message.parts[0].text, file: Buffer.from(task.artifacts[1].parts[0].raw, "base64") };
}

/** The renderers among the descendants of the process that the one argument names. */
function renderers(): string[] {
  const read = (pid: string, name: string): string => readFileSync(`/proc/${pid}/${name}`, "utf8");
  const descendants = (pid: string): string[] =>
    readdirSync(`/proc/${pid}/task`)
      .flatMap((thread) => read(pid, `task/${thread}/children`).match(/\d+/g) ?? [])
      .flatMap((child) => [child, ...descendants(child)]);
  return descendants(process.argv[2] ?? "").filter((pid) => read(pid, "cmdline").includes("--type=renderer"));
}

const site = startSite(0);
const glyphs = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  fetch: () => new Response("<p>漢字 かな 한글 🙂", { headers: { "content-type": "text/html; charset=utf-8" } }),
});

assert.equal((await fetch(`${ENDPOINT}/tasks`)).status, 401);
console.log("ok: a caller with no token is refused");

const signIn = `open ${site.url}login, fill User with ann, fill Password with correct horse, click Sign in`;
const payroll = await send(`${signIn}, report the text, take a screenshot`);
assert.match(payroll.answer, /E-10/);
assert.equal(payroll.file.toString("latin1", 1, 4), "PNG");
console.log("ok: it signs in to the sample site, reads a table and takes a screenshot");

const pdf = (await send(`open ${glyphs.url} and save as pdf`)).file.toString("latin1");
assert.match(pdf, /Noto\w+CJK/);
assert.match(pdf, /NotoColorEmoji/);
console.log("ok: CJK text and emoji have fonts");

const userNamespaces = renderers().map((pid) => readlinkSync(`/proc/${pid}/ns/user`));
assert(userNamespaces.length > 0 && !userNamespaces.includes(readlinkSync(`/proc/${process.argv[2]}/ns/user`)));
console.log("ok: every renderer is in Chromium's sandbox");

await Promise.all([site.stop(true), glyphs.stop(true)]);
