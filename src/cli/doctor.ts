import { type CheckResult, checkBrowser } from "../browser/index.ts";
import { messageOf } from "../core/error.ts";
import { createLogger } from "../log.ts";
import { Egress } from "../net/egress.ts";
import { connectRemotes } from "../remote/index.ts";
import { createScriptRunner } from "../runners/script/index.ts";
import { settingWarnings } from "../setting-warnings.ts";
import type { Settings } from "../settings.ts";
import { openDatabase } from "../store/database.ts";
import { DISK_FULL, DiskReserve, freeBytes } from "../store/disk-reserve.ts";
import { ProfileFiles } from "../store/profile-files.ts";
import { loadOperatorTools } from "../tools/operator.ts";
import { loadSecrets } from "../tools/secrets/index.ts";
import { checkModel } from "./check-model.ts";

const LOW_DISK_GIB = 1;

/** A check gives a line if all is well, or results of its own, or throws what is wrong. */
async function check(name: string, look: () => Promise<string | CheckResult[]>): Promise<CheckResult[]> {
  try {
    const found = await look();
    return typeof found === "string" ? [{ name, status: "ok", detail: found }] : found;
  } catch (error) {
    return [{ name, status: "fail", detail: messageOf(error) }];
  }
}

async function checkDataDir({ dataDir }: Settings): Promise<string | CheckResult[]> {
  openDatabase(dataDir, Number.POSITIVE_INFINITY).close();
  if (!new DiskReserve(dataDir).hasRoom) throw new Error(`${DISK_FULL} Free some space for ${dataDir}.`);
  const freeGiB = freeBytes(dataDir) / 2 ** 30;
  const detail = `${dataDir}, ${freeGiB.toFixed(1)} GiB free`;
  if (freeGiB >= LOW_DISK_GIB) return detail;
  return [
    { name: "Data folder", status: "warn", detail: `${detail}. Free some space, or lower ERRAND_RETENTION_BYTES.` },
  ];
}

async function checkRemotes(settings: Settings): Promise<string | CheckResult[]> {
  const { env } = process;
  const remotes = await connectRemotes({ settings, env, egress: new Egress(env), log: await createLogger("silent") });
  await remotes.ready;
  const results = remotes.status().map(({ name, state, detail, tools }): CheckResult => {
    if (state === "up") return { name: `Remote ${name}`, status: "ok", detail: `${detail}; tools: ${tools}` };
    if (state === "disabled") return { name: `Remote ${name}`, status: "ok", detail: "disabled" };
    const advice = `Start it, or fix its entry in ${remotes.file}.`;
    return { name: `Remote ${name}`, status: "fail", detail: `${state}: ${detail} ${advice}` };
  });
  await remotes.close();
  return results.length > 0 ? results : "none configured";
}

async function checkScript(path: string): Promise<string> {
  using _ = await createScriptRunner(path);
  return `${path} loads`;
}

/** `errand doctor`: gives the exit code. */
export async function doctor(settings: Settings): Promise<number> {
  const { taskMode, model, headlessScript, tools, secretsFile } = settings;
  const profiles = [settings.taskProfile ?? [], settings.offeredProfiles].flat();
  const noModel = "none set, so tasks must be plain steps. ERRAND_MODEL sets one, such as anthropic/NAME.";
  const checks = [
    check("Chromium", async () => (taskMode === "tools" ? "not needed in tools mode" : checkBrowser(settings))),
    settingWarnings(settings, process.env).map((detail): CheckResult => ({ name: "Settings", status: "warn", detail })),
    profiles.length > 0 &&
      check("Profiles", async () => {
        for (const name of profiles) await new ProfileFiles(settings.baseProfiles).read(name);
        return profiles.join(", ");
      }),
    check("Data folder", () => checkDataDir(settings)),
    (model || !headlessScript) &&
      check("Model", async () => (model ? [{ name: "Model", ...(await checkModel(settings)) }] : noModel)),
    headlessScript && check("Script", () => checkScript(headlessScript)),
    tools.length > 0 && check("Tools", async () => (await loadOperatorTools(tools)).map(({ name }) => name).join(", ")),
    secretsFile &&
      check("Secrets", async () => (await loadSecrets(secretsFile)).list.map(({ name }) => name).join(", ")),
    settings.natsUrl.length > 0 &&
      check("Fleet", async () =>
        (await import("../fleet/index.ts")).checkFleet(settings, await createLogger("silent")),
      ),
    check("Remotes", () => checkRemotes(settings)),
  ];
  const results = (await Promise.all(checks)).flatMap((found) => found || []);
  const width = Math.max(...results.map(({ name }) => name.length));
  for (const { name, status, detail } of results) console.log(`${status.padEnd(5)}${name.padEnd(width)}  ${detail}`);
  return results.some(({ status }) => status === "fail") ? 1 : 0;
}
