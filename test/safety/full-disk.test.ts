import { expect, test } from "bun:test";
import { runTask } from "../runners/tasks.ts";
import { runErrand, startErrand, tempDir } from "../support/errand.ts";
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
    // An answer that does not fit fails its own task, and no other.
    const [large, small] = await Promise.all([client.run("answer 5000000"), client.run("hello")]);
    expect([large, small]).toMatchObject([
      { error: expect.stringMatching(/disk .*full/), artifacts: ["kept.txt"] },
      { output: "hello" },
    ]);
    const stored = await client.run("write 3000000");
    const hanging = await client.submit("hang");
    const running = await client.submit(`gated ${site.url}/gate`);
    await until(() => site.requests.length > 0);

    const filler = `/proc/${errand.pid}/root${disk}/filler`;
    await expect(Bun.write(filler, new Uint8Array(9_000_000))).rejects.toThrow("no space left");
    expect(await client.get("/readyz")).toEqual({ status: "not ready", failing: ["store"] });
    const doctor = await runErrand(["doctor"], {
      settings: { TASK_MODE: "tools", DATA_DIR: disk },
      wrapper: ["nsenter", "-U", "-m", "--preserve-credentials", "-t", String(errand.pid)],
    });
    expect([doctor.code, doctor.stdout]).toEqual([1, expect.stringMatching(/fail +Data folder.*full/)]);
    expect(await (await client.cancel(hanging)).json()).toMatchObject({ status: "canceled" });
    gate.resolve("open");
    expect((await client.ended(running)).output).toStartWith("through");
    const refused = await client.post("/tasks", { task: "hello" });
    expect([refused.status, await refused.text()]).toEqual([503, expect.stringMatching(/disk .*full/)]);
    expect(await client.get("/readyz")).toEqual({ status: "not ready", failing: ["store"] });

    expect((await client.cancel(`${stored.id}?purge=true`)).status).toBe(200);
    expect((await client.run("save a.txt")).artifacts).toEqual(["a.txt"]);
    expect((await client.fetch("/readyz")).status).toBe(200);
    site.stop();
  },
);

test.if(canMount)("a download that meets a full disk fails its task, whatever is reported after it", async () => {
  const site = startSite({
    "/": `<a href="/big.bin" download>Get</a>`,
    "/big.bin": () => new Response(new Uint8Array(12_000_000)),
  });
  const disk = tempDir();
  await using errand = await startErrand({ DATA_DIR: disk }, { wrapper: withSmallDisk(disk) });
  const { status, error } = await runTask(errand, `open ${site.url}, click Get, report the title`);
  expect([status, error]).toEqual(["failed", expect.stringMatching(/download of "big.bin" failed: .*(full|space)/)]);
  site.stop();
});
