import { Command, Option } from "commander";
import { withDefaults } from "../read-settings.ts";
import { SEND_TOKEN_VARIABLE } from "../setting-warnings.ts";
import type { Settings, SettingsInput } from "../settings.ts";
import { VERSION } from "../version.ts";
import { withOptionFlags } from "./option-flags.ts";
import { givenSettings, secretVariables, withSettingFlags } from "./setting-flags.ts";

const EXAMPLES = `
Examples:
  errand run "open example.com and report the title"
  errand serve --http-addr 127.0.0.1:8080
  errand send http://127.0.0.1:8080 "open example.com and take a screenshot"`;

const SERVE_NOTES = `
Each flag is also a variable: --task-mode is ERRAND_TASK_MODE. These are variables only:
${secretVariables()}

Example:
  ERRAND_A2A_TOKEN=$(openssl rand -hex 32) errand serve --http-addr 0.0.0.0:8080`;

const RUN_NOTES = `
Every flag of \`errand serve\` works here too. A flag that takes JSON also takes @FILE.

Examples:
  errand run "open localhost:3000, click Reports, then save as pdf" --out reports
  errand run "open localhost:3000/new, fill Name with {{Name}}, click Save" --each people.csv
  errand run --model anthropic/NAME "What does example.com say it is for?"`;

const SEND_NOTES = `
Examples:
  errand send http://127.0.0.1:8080 "open example.com" --context demo
  errand send http://127.0.0.1:8080 "report the links" --context demo`;

const settingsOf = (command: Command): Settings => withDefaults(givenSettings(command));

/** Gives the command's settings, and lets Chromium boot while the command's own code loads. */
async function withBrowserStarting(command: Command): Promise<SettingsInput> {
  const given = givenSettings(command);
  if (given.taskMode !== "tools") (await import("../browser/host/prelaunch.ts")).prelaunch(withDefaults(given));
  return given;
}

function addServe(program: Command): void {
  const serve = program.command("serve").description("Serve A2A and the other APIs, in the foreground");
  withSettingFlags(serve, "all")
    .option("--daemon", "Has no effect; `errand --daemon --headless` is `errand serve`")
    .option("--headless", "Has no effect")
    .addHelpText("after", SERVE_NOTES)
    .action(async () => {
      const given = await withBrowserStarting(serve);
      await (await import("./serve.ts")).serve(given);
    });
}

function addRun(program: Command): void {
  const run = program
    .command("run")
    .description("Run one task with no server; the answer goes to standard output")
    .argument("[task...]", "Plain steps, or anything if a model or script is set")
    .option("--file <path>", "Send a file with the task; may be repeated", (path, paths: string[] = []) => [
      ...paths,
      path,
    ])
    .option("--tool <name>", "Run this tool or flow, in place of a task")
    .option("--args <json>", "Values for the task's {{names}}, or the tool's arguments")
    .option("--each <path>", "Run it for each row of this CSV, XLSX or JSON file")
    .option("--context-id <id>", "Use the login and browser options that this context was given before")
    .option("--out <dir>", "Where the task's files, result.json and trace.json go")
    .option("--json", "Print the result as JSON");
  withSettingFlags(run, ["model", "headlessScript", "taskMode", "taskProfile"]);
  withOptionFlags(run)
    .addHelpText("after", RUN_NOTES)
    .action(async (task, options) => {
      const given = await withBrowserStarting(run);
      process.exitCode = await (await import("./run.ts")).run(task.join(" "), given, options);
    });
}

function addSend(program: Command): void {
  program
    .command("send")
    .description("Hand a task to any A2A agent, show its progress and save its files")
    .argument("<url>", "The agent's base URL, or its card's")
    .argument("<task>", 'What to do, or a tool call as {"tool": NAME, "args": {…}}')
    .option("--context <id>", "Go on in this context")
    .option("--task <id>", "Answer this task's question")
    .addOption(new Option("--token <token>", "The agent's bearer token").env(SEND_TOKEN_VARIABLE))
    .option("--out <dir>", "Where files go (default: the current folder)")
    .option("--json", "Print the result as JSON")
    .addHelpText("after", SEND_NOTES)
    .action(async (url, task, options) => {
      process.exitCode = await (await import("./send.ts")).send(url, task, options);
    });
}

function addProfile(program: Command): void {
  const profile = program.command("profile").description("Manage saved logins");
  const commands = (): Promise<typeof import("./profile.ts")> => import("./profile.ts");
  const add = (usage: string, description: string): Command =>
    withSettingFlags(profile.command(usage).description(description), ["baseProfiles", "dataDir"]);
  add("login <name> [url]", "Log in by hand in a browser window, and save the login").action(
    async (name, url, _, command) => (await commands()).profileLogin(settingsOf(command), name, url),
  );
  add("import <name> <file>", "Save a Playwright storage-state file, or - for standard input").action(
    async (name, file, _, command) => (await commands()).profileImport(settingsOf(command), name, file),
  );
  add("list", "List the saved logins").action(async (_, command) =>
    (await commands()).profileList(settingsOf(command)),
  );
  add("remove <name>", "Delete a saved login").action(async (name, _, command) =>
    (await commands()).profileRemove(settingsOf(command), name),
  );
}

function addFlow(program: Command): void {
  const flow = program.command("flow").description("Turn finished tasks into tools");
  withSettingFlags(flow.command("save <task-id> <name>"), ["dataDir"])
    .description("Write a finished task's actions as a tool file for ERRAND_TOOLS")
    .option("--out <file>", "The file to write (default: NAME.ts)")
    .action(async (id, name, { out }, command) =>
      (await import("./flow.ts")).saveFlow(settingsOf(command), id, name, out),
    );
}

function addShell(program: Command): void {
  // Only for the help: main.ts runs it.
  program.command("browser <tool> [args...]").description("Use one browser tool, such as open, click or logs");
  program
    .command("skill")
    .description("Print an Agent Skills file that teaches `errand browser`")
    .action(async () => void process.stdout.write((await import("./browser.ts")).skill));
  program.command("browser-server <dir>", { hidden: true }).action(async (dir, _, command) => {
    const given = await withBrowserStarting(command);
    await (await import("./browser-server.ts")).serveBrowser(dir, given);
  });
}

/** Each command's code loads only when it runs. */
export function commandLine([name]: string[]): Command {
  const program = new Command("errand")
    .description("Hand browser work to an agent, over A2A or from here.")
    .version(VERSION)
    .addHelpText("after", EXAMPLES);
  addServe(program);
  // Declaring every setting's flag for the other commands would be a tenth of a server's start.
  if (name === "serve") return program;
  addRun(program);
  if (name === "run") return program;
  addShell(program);
  addSend(program);
  withSettingFlags(program.command("mcp"), ["model", "taskMode", "taskProfile"])
    .description("Serve MCP on standard input and output")
    .action(async (_, command) => (await import("./mcp.ts")).mcp(givenSettings(command)));
  withSettingFlags(program.command("doctor"), [])
    .description("Check Chromium, the data folder, the model and remote servers")
    .action(async (_, command) => {
      process.exitCode = await (await import("./doctor.ts")).doctor(settingsOf(command));
    });
  addProfile(program);
  addFlow(program);
  return program;
}

/** `errand --daemon --headless …` is `errand serve`. */
export function withImpliedCommand(args: string[]): string[] {
  return args[0]?.startsWith("-") && args.some((arg) => arg === "--daemon" || arg === "--headless")
    ? ["serve", ...args]
    : args;
}
