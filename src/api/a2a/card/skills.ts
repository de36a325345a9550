import { PLAIN_STEPS } from "../../../core/plain-steps.ts";
import { allows, type Policy } from "../../../core/policy.ts";
import { TOOLS_EXTENSION } from "../../../core/remote.ts";
import type { RegisteredTool } from "../../../core/tool.ts";
import type { Settings } from "../../../settings.ts";

export interface Skill {
  id: string;
  name: string;
  description: string;
  tags: string[];
  examples?: string[];
  inputModes?: string[];
  outputModes?: string[];
}

/** What a message in words gets done, if anything can carry one out. */
export function mainSkill(settings: Settings, policy: Policy, ownRunner: boolean): Skill | undefined {
  if (settings.headlessScript || ownRunner) {
    const description = `Runs the operator's fixed program with the message as its input. ${reach(policy)}`;
    return { id: "fixed-script", name: "Fixed script", description, tags: ["script"] };
  }
  if (policy.mode === "tools") {
    if (!settings.model) return undefined;
    const description = `Carries out a task given in words with the operator's tools. ${reach(policy)}`;
    return { id: "tools", name: "Tool task", description, tags: ["tools"] };
  }
  const extended = policy.allowShell || policy.allowFsWrite;
  const acts = allows(policy, "act");
  const purpose = "Carries out a task in a real browser, and returns an answer and files.";
  return {
    // Clients find the skill by these ids, so they stay, even where "readonly" is not true of it.
    id: extended ? "browser-extended" : "browser-readonly",
    name: acts ? "Browse and act on websites" : "Read websites",
    description: [purpose, reach(policy), ...(settings.model ? [] : [PLAIN_STEPS])].join(" "),
    tags: ["browser", "web", ...(acts ? ["forms", "login", "changes-data"] : ["read-only"])],
    examples: ["open example.com and report the title"],
  };
}

function reach(policy: Policy): string {
  if (!allows(policy, "browse")) return "It has no browser.";
  if (!allows(policy, "act")) return "It opens and reads web pages, and does not click or type.";
  const shell = allows(policy, "shell");
  return [
    "It opens and reads web pages, clicks, types and submits forms, so it can change things on a site.",
    allows(policy, "upload") && "It can upload files to pages.",
    allows(policy, "read-files") && "It can read the files of its workspace.",
    allows(policy, "write-files") && "It can write files there.",
    shell ? "It can run shell commands." : "It has no shell.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** A card must have a skill (§5.7). */
export const NO_SKILL: Skill = {
  id: "none",
  name: "No tools",
  description: "This server offers only its operator's tools, and has none at present.",
  tags: ["tools"],
};

export function toolSkill({ name, description, tags, examples, mediaType }: RegisteredTool): Skill {
  return {
    id: name,
    name,
    description: description || name,
    tags: tags?.length ? tags : name.split(".", 1),
    examples: examples?.length ? examples : undefined,
    inputModes: ["application/json"],
    outputModes: mediaType ? [mediaType] : undefined,
  };
}

/** Each schema is JSON text: signature checks and protobuf readers drop empty values, which would change its meaning. */
export function toolsExtension(tools: RegisteredTool[]): object {
  return {
    uri: TOOLS_EXTENSION,
    description:
      'Call these skills with the data part {"tool": NAME, "args": {...}}; the reply is a Message. ' +
      "Each input is the JSON Schema of args, as JSON text.",
    params: { tools: tools.map(({ name, input }) => ({ name, input: input && JSON.stringify(input) })) },
  };
}
