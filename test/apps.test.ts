import { expect, test } from "bun:test";
import { ROOT } from "./support/errand.ts";

const isDebian = Bun.spawnSync(["bash", "-c", ". scripts/lib/env.sh; . scripts/lib/debian.sh; is_debian"], {
  cwd: ROOT,
}).success;

/** The jobs that run here, by a part of their names. `scripts/apps/run` has the rest. */
const JOBS = {
  django: ["log in", "add a customer", "delete a", "batch", "session ended"],
  vendure: ["log in", "add a customer to", "e-mail address", "session ended"],
};

test.skipIf(!isDebian).each(Object.entries(JOBS))(
  "every status that is reported on %s agrees with its data",
  async (application, jobs) => {
    const only = jobs.flatMap((job) => ["--only", job]);
    const source = process.env.TEST_BINARY ? [] : ["--source"];
    const suite = Bun.spawn([`${ROOT}/scripts/apps/run`, application, ...only, ...source], {
      env: process.env,
      stderr: "pipe",
    });
    const [stdout, stderr, code] = await Promise.all([suite.stdout.text(), suite.stderr.text(), suite.exited]);
    expect(code, stdout + stderr).toBe(0);
  },
  300_000,
);
