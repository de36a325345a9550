// Usage: TEST_BINARY=$PWD/dist/errand bun scripts/fuzz/run.ts [--requests 100000] [--seed 1]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fuzz } from "./fuzz.ts";

const { values } = parseArgs({
  options: { requests: { type: "string", default: "100000" }, seed: { type: "string", default: "1" } },
});
const dir = mkdtempSync(join(tmpdir(), "errand-fuzz-"));
const { apis, findings } = await fuzz(dir, Number(values.requests), Number(values.seed)).finally(() =>
  rmSync(dir, { recursive: true, force: true }),
);
console.table(apis);
console.log([...findings.slice(0, 300), `${findings.length} findings`].join("\n"));
process.exitCode = findings.length > 0 ? 1 : 0;
