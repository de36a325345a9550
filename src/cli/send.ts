import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { untilAborted } from "../core/abort.ts";
import { ErrandError, messageOf } from "../core/error.ts";
import { freeName, safeFileName } from "../core/file-names.ts";
import { readableText } from "../core/message.ts";
import { isWaiting } from "../core/task.ts";
import { findAgent } from "../remote/a2a/agent.ts";
import type { RemoteTask } from "../remote/a2a/remote-task.ts";
import { cancelTask, type OutgoingMessage, sendAndFollow } from "../remote/a2a/send.ts";
import { DEFAULT_TIMEOUT_SECS, remoteAddress } from "../remote/config.ts";
import { errorSummary } from "../remote/error-summary.ts";
import { type FileSink, saveFiles } from "../remote/files.ts";
import { directRequest, type Fetch, originFetch } from "../remote/origin-fetch.ts";
import { StdinLines } from "./stdin-lines.ts";
import { printAnswer, printError, printProgress } from "./terminal.ts";

export interface SendFlags {
  context?: string;
  /** The id of a task whose question the text answers. */
  task?: string;
  token?: string;
  /** The folder for files; else the current one. */
  out?: string;
  json?: boolean;
}

const EXIT = { succeeded: 0, failed: 1, unanswered: 3, interrupted: 130 };
const TIMEOUT_MS = DEFAULT_TIMEOUT_SECS * 1000;

/** `errand send`: hands a task to any A2A agent. Gives the exit code. */
export async function send(address: string, text: string, options: SendFlags = {}): Promise<number> {
  const home = remoteAddress(address.includes("://") ? address : `http://${address}`, options.token);
  const agent = await findAgent(home.url, originFetch(home, directRequest), AbortSignal.timeout(TIMEOUT_MS));
  printProgress(agent.summary);
  const sink = folderSink(options.out ?? ".", originFetch(home, refuseOtherOrigins));
  const interrupt = new AbortController();
  const { signal } = interrupt;
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => interrupt.abort());
  using answers = new StdinLines(signal);

  let outgoing: OutgoingMessage = {
    part: options.task ? { text } : partFor(text),
    contextId: options.context,
    answers: options.task ? { taskId: options.task } : undefined,
  };
  const files: string[] = [];
  try {
    for (;;) {
      const task = await sendAndFollow(agent, outgoing, { signal, timeoutMs: TIMEOUT_MS, progress: printProgress });
      const { saved, links } = await untilAborted(saveFiles(task.parts, sink), signal);
      files.push(...saved);
      for (const line of [...saved.map((path) => `Saved ${path}`), ...links]) printProgress(line);
      if (!isWaiting(task.state) || !task.id) return report(task, files, options);
      printProgress(`The agent asks: ${task.statusText}`);
      const answer = await answers.next();
      if (signal.aborted) await cancelTask(agent, task.id);
      signal.throwIfAborted();
      if (answer === undefined) return report(task, files, options);
      outgoing = {
        part: { text: answer },
        contextId: task.contextId,
        answers: { taskId: task.id, statusKey: task.statusKey },
      };
    }
  } catch (error) {
    if (!signal.aborted) throw new ErrandError("failed", errorSummary(error), { cause: error });
    printProgress("Interrupted. The agent was asked to cancel the task.");
    return EXIT.interrupted;
  }
}

function partFor(text: string): OutgoingMessage["part"] {
  if (!/^\s*\{\s*"(tool|args)"\s*:/.test(text)) return { text };
  try {
    return { data: JSON.parse(text) };
  } catch (error) {
    throw new ErrandError("invalid", `The tool call is not valid JSON: ${messageOf(error)}`);
  }
}

function report(task: RemoteTask, files: string[], { json }: SendFlags): number {
  const { id, contextId } = task;
  const toolError = id ? undefined : task.toolError;
  const state = toolError === undefined ? task.state : "failed";
  const output = readableText(task.parts);
  if (json) printAnswer(JSON.stringify({ id, context_id: contextId, state, output, files }));
  else if (state === "succeeded" && output) printAnswer(output);
  if (isWaiting(state)) {
    printProgress(`To answer, send the answer with --task ${id}`);
    return EXIT.unanswered;
  }
  if (contextId) printProgress(`To go on from here, add --context ${contextId}`);
  if (state === "succeeded") return EXIT.succeeded;
  printError(toolError ?? task.failure);
  return EXIT.failed;
}

function refuseOtherOrigins(): never {
  throw new ErrandError("forbidden", "It is not on the agent's own origin.");
}

/** Saves under plain, visible names, and never over a file that is already there. */
function folderSink(folder: string, download: Fetch): FileSink {
  return {
    download,
    async save(wanted, content) {
      const name = freeName(safeFileName(wanted), (candidate) => existsSync(join(folder, candidate)));
      const path = join(folder, name);
      try {
        await mkdir(folder, { recursive: true });
        await writeFile(path, new Response(content as BodyInit).body ?? "", { flag: "wx" });
      } catch (error) {
        throw new ErrandError("failed", `Could not save ${path}: ${messageOf(error)}`);
      }
      return path;
    },
  };
}
