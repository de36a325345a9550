import { constants, copyFileSync, cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sentFilePart } from "../api/files.ts";
import { checked } from "../api/http/validation.ts";
import { readLocalFile } from "../api/local-file.ts";
import { NewTask } from "../api/task-api/schemas.ts";
import { readTrace, toTraceView } from "../api/task-api/trace.ts";
import { toSubmission } from "../api/task-request.ts";
import { toView } from "../api/task-view.ts";
import type { App } from "../app.ts";
import { webAddressesIn } from "../core/addresses.ts";
import { invalid, shownError } from "../core/error.ts";
import { applyEvent, progressLine } from "../core/event.ts";
import { freeName } from "../core/file-names.ts";
import { isObject, tryParseJson } from "../core/json.ts";
import { fileNamesIn, QUESTION_ID_KEY, readableText, textMessage } from "../core/message.ts";
import { evidenceOf } from "../core/receipt.ts";
import { cautionLines, receiptLine } from "../core/receipt-text.ts";
import { rowProgress } from "../core/row-progress.ts";
import { beforeEvents, COMMAND_LINE_CALLER as CALLER, isWaiting, type Task } from "../core/task.ts";
import { sideWorkspaceId } from "../core/workspace.ts";
import { endpointOf } from "../net/rules.ts";
import type { SettingsInput } from "../settings.ts";
import { startCommandApp } from "./command-app.ts";
import { givenOptions, jsonText } from "./option-flags.ts";
import { stopRequested } from "./signals.ts";
import { StdinLines } from "./stdin-lines.ts";
import { clearStatus, printAnswer, printError, printProgress, printStatus } from "./terminal.ts";

export interface RunOptions {
  out?: string;
  json?: boolean;
  /** Paths of files to send. */
  file?: string[];
  tool?: string;
  /** JSON. */
  args?: string;
  /** The path of a file of rows. */
  each?: string;
  contextId?: string;
  login?: string;
}

const RESULT_FILE = "result.json";
const TRACE_FILE = "trace.json";

/** Shows the task's progress and puts its questions to whoever is at standard input, until it has finished. */
async function followTask({ service, log }: App, task: Task, interrupted: Promise<void>): Promise<Task> {
  const cancel = (): Promise<unknown> => service.cancel(CALLER, task.id).catch((error) => shownError(error, log));
  void interrupted.then(cancel);
  using answers = new StdinLines();
  const answer = async (questionId?: string): Promise<unknown> => {
    const text = await answers.next();
    const metadata = { [QUESTION_ID_KEY]: questionId };
    if (text !== undefined)
      return service.submit(CALLER, { message: { ...textMessage("user", text), taskId: task.id, metadata } });
    printProgress("Standard input has no answer to that.");
    return cancel();
  };
  const current = beforeEvents(task);
  const endedAt: number[] = [];
  for await (const event of service.events(task, 0, new AbortController().signal)) {
    applyEvent(current, event);
    // On a terminal, a batch's steps would push its failures out of sight.
    const rows = process.stderr.isTTY ? current.rows : undefined;
    const isRoutine = event.type === "step" || (event.type === "row" && event.status === "succeeded");
    const line = rows && isRoutine ? undefined : progressLine(event);
    if (line) printProgress(line);
    if (event.type === "row" && !event.skipped) endedAt.push(event.at);
    if (rows && current.state === "running") printStatus(rowProgress(rows, endedAt));
    else clearStatus();
    if (event.type !== "status" || !isWaiting(event.state)) continue;
    printProgress(`The task asks: ${readableText(event.message?.parts ?? [])}`);
    answer(event.message?.id).catch(cancel);
  }
  return service.get(CALLER, task.id);
}

/** Copies the files under names that replace nothing, and gives those names. */
function copyFiles({ store }: App, task: Task, names: string[], dir: string): string[] {
  const workspace = store.files.workspace(CALLER, task.id);
  return names.map((name) => {
    const free = freeName(
      name,
      (candidate) => [RESULT_FILE, TRACE_FILE].includes(candidate) || existsSync(join(dir, candidate)),
    );
    copyFileSync(workspace.pathOf(name), join(dir, free), constants.COPYFILE_EXCL);
    // The answer may point to the file by its own name, which here is an older file's.
    printProgress(free === name ? `Saved ${join(dir, free)}` : `Saved this task's ${name} as ${join(dir, free)}`);
    return free;
  });
}

/** Screenshots go to a folder of the task's own, and are named by their paths from `dir`. */
async function writeTrace({ service, store }: App, task: Task, dir: string): Promise<void> {
  const workspace = store.files.workspace(CALLER, sideWorkspaceId(task.id, "trace"));
  const folder = `trace-${task.id.slice(-8)}`;
  const view = toTraceView(await readTrace(service, task, new AbortController().signal), ({ name }) => {
    cpSync(workspace.pathOf(name), join(dir, folder, name));
    return `${folder}/${name}`;
  });
  writeFileSync(join(dir, TRACE_FILE), `${JSON.stringify(view, null, 2)}\n`);
}

/** The command line as a request of the task API. */
async function newTaskOf(text: string, flags: RunOptions, app: App): Promise<NewTask> {
  const { file = [], tool, args, each } = flags;
  if (Boolean(text) === (tool !== undefined)) throw invalid("Give either a task or --tool.");
  const parsed = args === undefined ? undefined : tryParseJson(jsonText("--args", args));
  if (args !== undefined && !isObject(parsed)) throw invalid('--args must be a JSON object, such as {"name": "Ada"}.');
  const paths = new Set([each ?? [], file].flat());
  const files = await Promise.all([...paths].map((path) => readLocalFile(path, app.settings)));
  const work = { task: text || undefined, tool, args: parsed as object, each: each && basename(each), files };
  const options = { ...givenOptions(flags), ...(flags.contextId && { context_id: flags.contextId }) };
  return { ...work, ...checked(NewTask, options, "A flag is not valid") };
}

/** The names of the files that were sent and are as they were. Whoever sent them needs no copy. */
function unchangedInputs({ store }: App, task: Task, { files = [] }: NewTask): string[] {
  const workspace = store.files.workspace(CALLER, task.id);
  const contents = new Set(files.map(({ base64 }) => base64));
  return fileNamesIn(task.history[0]?.parts ?? []).filter((name) => {
    const path = join(workspace.dir, name);
    return existsSync(path) && contents.has(readFileSync(path, "base64"));
  });
}

const JSON_ESCAPE = /\\["nrt]/g;

/** `errand run`: gives the exit code. */
export async function run(text: string, given: SettingsInput, options: RunOptions): Promise<number> {
  const { out, json, args = "", login = "" } = options;
  const interrupted = stopRequested();
  // Before the work, so that a bad folder does not cost its result.
  if (out) mkdirSync(out, { recursive: true });
  // Whoever typed the address at this machine's own command line means it. A template's values add no host.
  const typed = webAddressesIn(`${text || args.replace(JSON_ESCAPE, " ")} ${login}`)
    .map(endpointOf)
    .map(({ host, port }) => `${host}:${port}`);
  await using app = await startCommandApp(given, typed);
  const request = await newTaskOf(text, options, app);
  const submission = toSubmission(request, request.files?.map(sentFilePart) ?? [], { api: "cli" });
  const task = await followTask(app, await app.service.submit(CALLER, submission), interrupted);

  const view = toView(task);
  const inputs = unchangedInputs(app, task, request);
  const made = view.artifacts.filter((name) => !inputs.includes(name));
  const result = { ...view, artifacts: copyFiles(app, task, made, out ?? ".") };
  const resultJson = `${JSON.stringify(result, null, 2)}\n`;
  if (out) writeFileSync(join(out, RESULT_FILE), resultJson);
  if (out) await writeTrace(app, task, out);
  const evidence = evidenceOf(task);
  for (const entry of task.rows ? [] : evidence.receipt) printProgress(receiptLine(entry));
  if (result.error) printError(result.error);
  // A batch has a status for each row, which says more than the effect of all of them.
  for (const line of cautionLines(task.rows ? { ...evidence, effect: undefined } : evidence)) printError(line);
  const results = task.rows && result.artifacts.findLast((name) => /^results(-\d+)?\.csv$/.test(name));
  if (results && result.error) printError(`To run the failed rows again, use --each ${join(out ?? ".", results)}`);
  if (json) process.stdout.write(resultJson);
  else if (task.state === "succeeded") printAnswer(readableText(task.statusMessage?.parts ?? []));
  return task.state === "succeeded" ? 0 : 1;
}
