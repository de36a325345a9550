import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createApp } from "../app.ts";
import { ErrandError } from "../core/error.ts";
import { readableText, textMessage } from "../core/message.ts";
import { COMMAND_LINE_CALLER as CALLER } from "../core/task.ts";
import type { RegisteredTool, Runner } from "../core/tool.ts";
import { createLogger } from "../log.ts";
import { withDefaults } from "../read-settings.ts";
import { createModelRunner } from "../runners/model/loop.ts";
import type { Settings } from "../settings.ts";

const PAGE = '<title>Errand doctor</title><body style="background: green">';
const GREEN_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEUAgACc+aWRAAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC";
/** An outage is reported, and not waited out as in a real task. */
const RETRY_MS = 1500;

/** Stands in for the screenshot where there is no browser. */
const PICTURE_TOOL: RegisteredTool = {
  name: "doctor.picture",
  description: "Gives the picture.",
  source: "operator",
  readOnly: true,
  handler: () => new Blob([Buffer.from(GREEN_PNG, "base64")], { type: "image/png" }),
};

/** Runs a task of two model calls, the second with a tool's result and an image, since most faults show only then. */
export async function checkModel(given: Settings): Promise<{ status: "ok" | "warn"; detail: string }> {
  const model = await createModelRunner({ ...given, maxSteps: 5 }, process.env);
  await using opened = new AsyncDisposableStack();
  const dataDir = opened.adopt(mkdtempSync(join(tmpdir(), "errand-doctor-")), (dir) =>
    rmSync(dir, { recursive: true }),
  );
  const html = { headers: { "content-type": "text/html" } };
  const site = opened.use(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(PAGE, html) }));
  const hasBrowser = given.taskMode !== "tools";
  // None of the operator's tools, logins or secrets: the model can reach only this page.
  const settings = withDefaults({
    ...Object.fromEntries(Object.entries(given).filter(([key]) => key.startsWith("browser"))),
    dataDir,
    taskMode: hasBrowser ? "browser" : "tools",
    policyDomainAllowlist: ["127.0.0.1"],
    wallClockSecs: 300,
    noRetry: true,
  });
  const runner: Runner = async (task, ctx) => {
    try {
      return await model(task, { ...ctx, timeLeftMs: () => RETRY_MS });
    } catch (error) {
      // The loop adds how far the task got, which says nothing of the model.
      throw error instanceof ErrandError && error.kind === "failed" ? (error.cause ?? error) : error;
    }
  };
  const tools = hasBrowser ? [] : [PICTURE_TOOL];
  const log = await createLogger("silent");
  const app = opened.use(await createApp({ settings, env: { HOME: dataDir }, log, role: "command", runner, tools }));
  await app.queue.start();

  const look = hasBrowser ? `Take a screenshot of ${site.url} first` : "Get the picture first";
  const text = `${look}. Then finish as done, with the picture's colour in English, or with "none" if you cannot see it.`;
  const submitted = await app.service.submit(CALLER, { message: textMessage("user", text) });
  const { state, statusMessage, usage } = await app.service.wait(submitted, new AbortController().signal);
  const answer = readableText(statusMessage?.parts ?? []);
  if (state !== "succeeded") throw new ErrandError("failed", answer);
  const answers = `${given.model} answers`;
  if (usage.modelCalls < 2) return { status: "warn", detail: `${answers}, but it finished without calling the tool.` };
  if (/green/i.test(answer)) return { status: "ok", detail: `${answers}, calls tools and reads images` };
  return {
    status: "warn",
    detail: `${answers} and calls tools, but it did not read the image. It will work from text.`,
  };
}
