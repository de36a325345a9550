import { findChromium } from "../../../src/browser/host/find.ts";

/** Starts a full Chromium with none of Errand's switches, as a person's is. Gives its DevTools address. */
export async function startChromium(profile: string): Promise<string> {
  const switches = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"];
  const child = Bun.spawn(
    [findChromium(undefined, true), ...switches, "--remote-debugging-port=0", `--user-data-dir=${profile}`],
    { stdio: ["ignore", "ignore", "ignore"], detached: true },
  );
  process.on("exit", () => process.kill(-child.pid, "SIGKILL"));
  while (child.exitCode === null) {
    const [port, path] = (
      await Bun.file(`${profile}/DevToolsActivePort`)
        .text()
        .catch(() => "")
    ).split("\n");
    if (path) return `http://127.0.0.1:${port}`;
    await Bun.sleep(50);
  }
  throw new Error("Chromium did not start.");
}
