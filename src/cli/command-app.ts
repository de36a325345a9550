import { type App, createApp } from "../app.ts";
import type { Policy } from "../core/policy.ts";
import type { RegisteredTool } from "../core/tool.ts";
import { createCommandLogger } from "../log.ts";
import { policyOf, withDefaults } from "../read-settings.ts";
import type { SettingsInput } from "../settings.ts";
import { startRetention } from "../tasks/retention.ts";
import { printProgress } from "./terminal.ts";

/** The app of a command that has no ports. It logs only what needs attention, unless asked for more. */
export async function startCommandApp(
  given: SettingsInput,
  privateHosts: string[] = [],
  tools?: RegisteredTool[],
): Promise<App> {
  const settings = withDefaults({ logLevel: "warn", ...given });
  const operators = policyOf(settings);
  const policy: Policy = { ...operators, privateHosts: [...operators.privateHosts, ...privateHosts] };
  const log = createCommandLogger(settings.logLevel, printProgress);
  const app = await createApp({ settings, policy, tools, log, env: process.env, role: "command" });
  await app.queue.start();
  startRetention(app, async () => {});
  return app;
}
