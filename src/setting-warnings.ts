import { type Environment, SETTINGS, variableName } from "./read-settings.ts";
import type { Settings } from "./settings.ts";

/** The token of `errand send`, which is no setting of a server. */
export const SEND_TOKEN_VARIABLE = "ERRAND_SEND_TOKEN";

const KNOWN = [...SETTINGS.flatMap(([key, { flagOnly }]) => (flagOnly ? [] : variableName(key))), SEND_TOKEN_VARIABLE];
const NEAR_ENOUGH = 0.3;

function letterPairs(variable: string): Set<string> {
  const name = variable.slice("ERRAND".length);
  return new Set(Array.from(name, (_, at) => name.slice(at, at + 2)));
}

function nearestTo(variable: string): string | undefined {
  const pairs = letterPairs(variable);
  const likeness = (known: string): number =>
    pairs.intersection(letterPairs(known)).size / pairs.union(letterPairs(known)).size;
  return KNOWN.filter((known) => likeness(known) >= NEAR_ENOUGH).sort((a, b) => likeness(b) - likeness(a))[0];
}

/** What the operator has set that has no effect, so that a misspelt guard does not go unnoticed. */
export function settingWarnings(settings: Settings, env: Environment): string[] {
  const unknown = Object.keys(env).filter((name) => /^ERRAND_/i.test(name) && env[name] && !KNOWN.includes(name));
  const warnings = unknown.map((name) => {
    const nearest = nearestTo(name.toUpperCase());
    return `${name} is not a setting, and is ignored.${nearest ? ` Did you mean ${nearest}?` : ""}`;
  });
  for (const key of ["policyAllowShell", "policyAllowFsWrite"] as const) {
    if (!settings[key] || settings.taskMode === "agent") continue;
    warnings.push(`${variableName(key)} has no effect unless ERRAND_TASK_MODE is agent.`);
  }
  for (const key of ["browserHeaded", "browserArgs", "browserCa", "browserWebgl"] as const) {
    if (settings[key] && settings.browserUrl)
      warnings.push(`${variableName(key)} has no effect with ERRAND_BROWSER_URL.`);
  }
  if (settings.browserLogins.length > 0 && !settings.browserUrl)
    warnings.push("ERRAND_BROWSER_LOGINS has no effect without ERRAND_BROWSER_URL.");
  return warnings;
}
