import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type App, DIR, PASSWORD } from "./job.ts";
import { withAddress } from "./jobs.ts";

/** Writes the command `inside`, which runs another in the network namespace of the process `pid`. */
export function writeEntrance(dir: string, pid: number | undefined, isRoot: boolean): void {
  const enter = pid ? `nsenter --target ${pid} --net ${isRoot ? "" : "--user --preserve-credentials "}` : "";
  writeFileSync(join(dir, "inside"), `#!/bin/sh\nexec ${enter}"$@"\n`, { mode: 0o755 });
}

/** Says how to reach the application, and keeps it up. */
export function serve(app: App, url: string, dir: string): Promise<never> {
  const steps = withAddress(url, app.login ?? "open /").replaceAll(/\s*\n\s*/g, ", ");
  console.log(`  It is up at ${url}, with the password ${PASSWORD} and its data in ${DIR}.
  Run commands in its network namespace like this:

    ${join(dir, "inside")} bun src/main.ts run ${Bun.$.escape(`${steps}, report the text`)}

  Stop it with Ctrl-C, or: kill ${process.env.SUITE_PID}`);
  return new Promise(() => {});
}
