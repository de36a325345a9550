import { afterAll, setDefaultTimeout } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

// Far above what any test needs: a slow machine must not turn into a failure.
setDefaultTimeout(60_000);

const scratch = mkdtempSync(join(tmpdir(), "errand-test-"));
process.env.TMPDIR = scratch;
afterAll(() => rmSync(scratch, { recursive: true, force: true }));
