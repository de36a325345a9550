// Runs the graded tasks with a live model, which costs money:
//   ERRAND_MODEL=anthropic/NAME ANTHROPIC_API_KEY=… bun scripts/bench/graded/run.ts [PART OF A NAME]
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startSite } from "./site.ts";
import { type GradedTask, TASKS } from "./tasks.ts";

const MAIN = join(import.meta.dir, "../../../src/main.ts");

interface Row {
  task: string;
  passed: boolean;
  calls: number;
  tokens: number;
  cached: number;
  seconds: number;
}

async function grade({ name, task, impossible, passes }: GradedTask): Promise<Row> {
  const site = startSite();
  const dir = await mkdtemp(join(tmpdir(), "errand-graded-"));
  try {
    const child = Bun.spawn([process.execPath, MAIN, "run", "--json", "--out", dir, task.replace("SITE", site.url)], {
      env: {
        ERRAND_MAX_STEPS: "30",
        ...process.env,
        ERRAND_DATA_DIR: join(dir, "data"),
        ERRAND_POLICY_DOMAIN_ALLOWLIST: "127.0.0.1",
      },
      stderr: "pipe",
    });
    const [json, progress] = await Promise.all([child.stdout.text(), child.stderr.text()]);
    if (!json) throw new Error(progress);
    const { status, output, error, usage } = JSON.parse(json);
    const answer = String(output ?? error);
    const passed = status === (impossible ? "failed" : "succeeded") && passes(answer, site.received);
    if (!passed) console.error(`${name}: ${status}: ${answer}`);
    return {
      task: name,
      passed,
      calls: usage.model_calls,
      tokens: usage.input_tokens + usage.output_tokens,
      cached: usage.cached_input_tokens,
      seconds: Math.round(usage.run_ms / 100) / 10,
    };
  } finally {
    await Promise.all([site.stop(), rm(dir, { recursive: true })]);
  }
}

if (!process.env.ERRAND_MODEL) {
  console.error("Set ERRAND_MODEL and the provider's key. See docs/models.md.");
  process.exit(2);
}
const rows: Row[] = [];
for (const task of TASKS.filter(({ name }) => name.includes(process.argv[2] ?? ""))) rows.push(await grade(task));
console.table(rows);
const passed = rows.filter((row) => row.passed).length;
console.log(`${process.env.ERRAND_MODEL}: ${passed} of ${rows.length} passed`);
process.exitCode = passed > 0 && passed === rows.length ? 0 : 1;
