import { Console } from "node:console";
import { serveMcpStdio } from "../api/mcp/stdio.ts";
import type { SettingsInput } from "../settings.ts";
import { startCommandApp } from "./command-app.ts";
import { stopRequested } from "./signals.ts";

/** `errand mcp`: resolves once the client has left. */
export async function mcp(given: SettingsInput): Promise<void> {
  // Standard output is the protocol's, whatever the operator's tools print.
  globalThis.console = new Console(process.stderr) as typeof console;
  const stop = stopRequested();
  await using app = await startCommandApp(given);
  // A client lists the tools once, as soon as it connects.
  if (app.settings.offerRemoteTools) await app.remotes.ready;
  await Promise.race([serveMcpStdio(app), stop]);
}
