import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "./support.ts";

/** Runs a command with a small disk on `dir`, in a mount namespace that ends with it. */
const withSmallDisk = (dir) => ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=8m none "$0" && exec "$@"', dir];
const canMount = Bun.which("unshare") && Bun.spawnSync([...withSmallDisk(tempDir()), "true"]).success;

test.if(canMount)(
  "on a full disk new work is refused, accepted work ends, and all goes on once there is room",
  async () => {
    const gate = Promise.withResolvers();
    const site = startSite({ "/gate": () => gate.promise });
    const disk = tempDir();
    await using errand = await startScripted({ DATA_DIR: disk }, { wrapper: withSmallDisk(disk) });
    const client = clientOf(errand);
    expect(await client.run("write 9000000")).toMatchObject({
      error: expect.stringContaining("no space left"),
      artifacts: [],
    });
    const running = await client.submit(`gated ${site.url}/gate`);
    await until(() => site.requests.length > 0);

    const filler = `/proc/${errand.pid}/root${disk}/filler`;
    await expect(Bun.write(filler, new Uint8Array(9_000_000))).rejects.toThrow("no space left");
    gate.resolve("open");
    expect((await client.ended(running)).output).toStartWith("through");
    const refused = await client.post("/tasks", { task: "hello" });
    expect([refused.status, await refused.text()]).toEqual([503, expect.stringMatching(/disk .*full/)]);
    expect(await client.get("/readyz")).toEqual({ status: "not ready", failing: ["store"] });

    rmSync(filler);
    expect((await client.run("save a.txt")).artifacts).toEqual(["a.txt"]);
    expect((await client.fetch("/readyz")).status).toBe(200);
    site.stop();
  },
);
