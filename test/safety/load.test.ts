import { expect, test } from "bun:test";
import { fuzz } from "../../scripts/fuzz/fuzz.ts";
import { Soak } from "../../scripts/soak/soak.ts";
import { tempDir } from "../support/errand.ts";

test("mutated requests give no 500, crash or hang, and get past the checks of every API", async () => {
  const { apis, findings } = await fuzz(tempDir(), 1000, 1);
  expect(findings).toEqual([]);
  expect(Object.values(apis).filter(({ taken, refused }) => taken > 0 && refused > 0)).toHaveLength(10);
});

test.if(process.platform === "linux")(
  "a short soak loses no task, repeats no order and mixes no contexts",
  async () => {
    await using soak = new Soak(tempDir(), 1);
    await soak.run(32, ["browser kill", "SIGKILL"]);
    await soak.run(8);
    await soak.audit();
    expect(soak.problems).toEqual([]);
    expect(soak.counts).toMatchObject({ SIGKILL: 1, "orders repeated": 0 });
    expect(soak.counts["orders at the site"]).toBeGreaterThan(0);
  },
  180_000,
);
