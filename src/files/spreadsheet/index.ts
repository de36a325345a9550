import { threadJob } from "../../thread.ts";
import type { SpreadsheetJobs } from "./worker.ts";

const run = threadJob(() => import("./worker.bundle.ts"));

export function spreadsheetJob<Job extends keyof SpreadsheetJobs>(
  job: Job,
  input: Parameters<SpreadsheetJobs[Job]>[0],
  name: string,
  signal: AbortSignal,
): Promise<Awaited<ReturnType<SpreadsheetJobs[Job]>>> {
  return run({ job, input }, name, signal) as never;
}
