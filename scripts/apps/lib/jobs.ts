import { parse as parseCsv } from "csv-parse/sync";
import { parseSteps } from "../../../src/runners/steps/parse.ts";
import { Approver } from "./approvals.ts";
import type { Errand, Task } from "./errand.ts";
import type { App, Input, Job } from "./job.ts";
import type { DelayProxy } from "./proxy.ts";
import { type Judgement, judge, type Observation } from "./verdict.ts";

export interface Result extends Judgement {
  job: string;
  input: string;
  status: string;
  effect?: string;
  /** The error, or else the answer. */
  text: string;
  ms: number;
  taskId: string;
}

export interface Session {
  app: App;
  errand: Errand;
  proxy: DelayProxy;
  /** The saved login that jobs share. */
  profile?: string;
}

/** How long an application may take to write down what it has already accepted. */
const STORE_GRACE_MS = 1000;

export async function* runJob(session: Session, job: Job): AsyncGenerator<Result> {
  if (!job.stored && !job.answered) throw new Error(`The job "${job.name}" has neither \`stored\` nor \`answered\`.`);
  for (const input of job.good ?? []) yield await runTask(session, job, input, false);
  for (const input of job.refused ?? []) yield await runTask(session, job, input, true);
  if (job.rows) yield* runBatch(session, job, job.rows);
  await session.app.reset?.();
}

async function runTask(session: Session, job: Job, input: Input, refused: boolean): Promise<Result> {
  const { app, errand, proxy } = session;
  const options = await optionsOf(session, job);
  const newProfile = job.login === "none" ? crypto.randomUUID() : undefined;
  const earlier = job.before ? await errand.run({ ...options, task: stepsOf(session, job.before, input) }) : undefined;
  if (earlier && earlier.status !== "succeeded") {
    await errand.fetch("/session/close", { method: "POST", body: JSON.stringify({ context_id: options.context_id }) });
    return resultOf(job, input, earlier, 0, { ...earlier, refused: false });
  }
  await job.meanwhile?.(input);

  const [countBefore, dataBefore] = [await countOf(job, input), await app.data?.()];
  proxy.writeDelayMs = job.slow ?? 0;
  proxy.setOffline(job.offline ?? false);
  const started = performance.now();
  const approver = new Approver(app, job, [input], dataBefore);
  const task = await errand.run(
    { ...options, task: stepsOf(session, job.steps, input), save_profile_as: newProfile, end_session: true },
    approver.answer,
  );
  const ms = performance.now() - started;
  proxy.writeDelayMs = 0;
  proxy.setOffline(false);

  const stored = await wasStored(job, input, countBefore, refused);
  const answer = {
    output: task.output ?? "",
    file: (name: string) => errand.fetch(`/tasks/${task.id}/artifacts/${name}`),
  };
  return resultOf(job, input, task, ms, {
    ...task,
    refused,
    says: input.says,
    questionFault: approver.fault(task),
    stored,
    changed: (stored && !newProfile) || !Bun.deepEquals(dataBefore, await app.data?.()),
    answered: task.status === "succeeded" && !refused ? await job.answered?.(answer, input) : undefined,
    profileSaved: newProfile ? (await (await errand.fetch("/profiles")).text()).includes(newProfile) : undefined,
  });
}

async function* runBatch(session: Session, job: Job, rows: Input[]): AsyncGenerator<Result> {
  const { app, errand, proxy } = session;
  const { concurrency } = job;
  const login = session.app.login && withAddress(proxy.url, session.app.login);
  const sideBySide = concurrency && { concurrency, login, profile: undefined };
  const options = { ...(await optionsOf(session, job)), ...sideBySide, end_session: true };
  await job.meanwhile?.({});
  const countsBefore = await Promise.all(rows.map((row) => countOf(job, row)));
  proxy.writeDelayMs = job.slow ?? 0;
  const flow = job.flow && (await saveFlow(session, job, job.flow.from));
  const started = performance.now();
  const each = rows.map(({ says, refused, ...values }) => values);
  const argumentsOf = (row: Input) =>
    Object.fromEntries(Object.entries(job.flow?.names ?? {}).map(([name, field]) => [name, row[field]]));
  const work = flow
    ? { tool: flow, each: rows.map(argumentsOf) }
    : { task: withAddress(session.proxy.url, job.steps), each };
  const approver = new Approver(app, job, rows, job.asks && (await app.data?.()));
  let task = await errand.run({ ...options, ...work }, approver.answer);
  if (task.status === "invalid" && !flow) {
    // Version 0.2 has no templates.
    const calls = rows.map((row) => ({ steps: parseSteps(stepsOf(session, job.steps, row)) }));
    task = await errand.run({ ...options, tool: "suite.steps", each: calls });
  }
  const ms = (performance.now() - started) / rows.length;
  proxy.writeDelayMs = 0;

  const file = await errand.fetch(`/tasks/${task.id}/artifacts/results.csv`);
  const reported: Task[] = file.ok ? parseCsv(await file.text(), { columns: true, bom: true }) : [];
  for (const [at, row] of rows.entries()) {
    const report = { ...(reported[at] ?? task), id: task.id };
    const refused = Boolean(row.says ?? row.refused);
    const stored = await wasStored(job, row, countsBefore[at] ?? 0, refused);
    const effect = report.status === "failed" ? "none" : undefined;
    const seen = {
      ...report,
      refused,
      says: row.says,
      stored,
      changed: stored,
      effect,
      questionFault: approver.fault(task),
    };
    yield resultOf(job, { row: at + 1, ...row }, report, ms, seen);
  }
}

async function saveFlow(session: Session, job: Job, input: Input): Promise<string> {
  const { errand } = session;
  const task = await errand.run({
    ...(await optionsOf(session, job)),
    task: stepsOf(session, job.steps, input),
    end_session: true,
  });
  const body = JSON.stringify({ name: "suite.flow", task_id: task.id });
  await errand.fetch("/flows", { method: "POST", headers: { "content-type": "application/json" }, body });
  return "suite.flow";
}

async function optionsOf(session: Session, job: Job): Promise<Record<string, unknown>> {
  const files = Object.entries(job.files ?? {}).map(([name, content]) => ({
    name,
    base64: Buffer.from(content).toString("base64"),
  }));
  return { context_id: crypto.randomUUID(), profile: await profileOf(session, job), files, ...job.options };
}

async function profileOf(session: Session, job: Job): Promise<string | undefined> {
  if (job.login === "none") {
    // What happens meanwhile may end every session.
    if (job.meanwhile) session.profile = undefined;
    return undefined;
  }
  if (job.login === "own") {
    // Ending this login may end the shared one too.
    session.profile = undefined;
    return logIn(session, "own");
  }
  session.profile ??= await logIn(session, "shared");
  return session.profile;
}

async function logIn(session: Session, profile: string): Promise<string | undefined> {
  if (!session.app.login) return undefined;
  const task = await session.errand.run({
    task: withAddress(session.proxy.url, session.app.login),
    save_profile_as: profile,
  });
  if (task.status !== "succeeded") throw new Error(`Could not sign in: ${task.error}`);
  return profile;
}

export function withAddress(url: string, steps: string): string {
  return steps.replaceAll(/\bopen \//g, `open ${url}/`);
}

/** Text goes in quoted, unless it is part of an address. */
function stepsOf(session: Session, steps: string, input: Input): string {
  return withAddress(session.proxy.url, steps).replaceAll(
    /\{\{(\w+)\}\}/g,
    (_, name: string, at: number, all: string) => {
      if (!(name in input)) throw new Error(`The input ${JSON.stringify(input)} has no value for {{${name}}}.`);
      const value = String(input[name]);
      return /\bopen \S*$/.test(all.slice(0, at)) ? encodeURIComponent(value) : `"${value.replaceAll('"', '\\"')}"`;
    },
  );
}

async function countOf(job: Job, input: Input): Promise<number> {
  return Number((await job.stored?.(input)) ?? 0);
}

async function wasStored(job: Job, input: Input, before: number, refused: boolean): Promise<boolean | undefined> {
  if (!job.stored) return undefined;
  const deadline = performance.now() + (refused ? 0 : STORE_GRACE_MS);
  for (; (await countOf(job, input)) <= before; await Bun.sleep(100)) {
    if (performance.now() >= deadline) return false;
  }
  return true;
}

function resultOf(job: Job, { says, ...values }: Input, task: Task, ms: number, seen: Observation): Result {
  const { status, effect, id: taskId } = task;
  const text = task.error || task.output || "";
  const judgement = judge(text.startsWith("Not understood") ? { ...seen, status: "invalid" } : seen);
  return {
    ...judgement,
    job: job.name,
    input: JSON.stringify(values),
    status,
    effect,
    text,
    ms: Math.round(ms),
    taskId,
  };
}
