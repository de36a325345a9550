import { ErrandError } from "./error.ts";

/** From least to most that a task may do. */
export const MODES = ["tools", "chat", "browser", "agent"] as const;
export type Mode = (typeof MODES)[number];

/** What the egress decision needs to know. */
export interface NetworkPolicy {
  /** A name covers its subdomains. Empty allows any public host. */
  domainAllowlist: readonly string[];
  /** Exact `host` or `host:port` entries that may be private. Only the operator adds to it, never a request. */
  privateHosts: readonly string[];
  allowPrivateNetwork: boolean;
}

export interface Policy extends NetworkPolicy {
  mode: Mode;
  allowShell: boolean;
  allowFsWrite: boolean;
  allowUpload: boolean;
}

export type PolicyRequest = Partial<Omit<Policy, "privateHosts" | "allowPrivateNetwork">>;

export type Capability = "browse" | "act" | "upload" | "read-files" | "write-files" | "shell";

const CAPABILITIES: Record<Capability, { allowed(policy: Policy): boolean; needs: string }> = {
  browse: { allowed: (p) => reaches(p.mode, "chat"), needs: "ERRAND_TASK_MODE=chat, browser or agent" },
  act: { allowed: (p) => reaches(p.mode, "browser"), needs: "ERRAND_TASK_MODE=browser or agent" },
  upload: { allowed: (p) => reaches(p.mode, "browser") && p.allowUpload, needs: "ERRAND_POLICY_ALLOW_UPLOAD=1" },
  "read-files": { allowed: (p) => reaches(p.mode, "chat"), needs: "ERRAND_TASK_MODE=chat, browser or agent" },
  "write-files": {
    allowed: (p) => p.mode === "agent" && p.allowFsWrite,
    needs: "ERRAND_TASK_MODE=agent and ERRAND_POLICY_ALLOW_FS_WRITE=1",
  },
  shell: {
    allowed: (p) => p.mode === "agent" && p.allowShell,
    needs: "ERRAND_TASK_MODE=agent and ERRAND_POLICY_ALLOW_SHELL=1",
  },
};

function reaches(mode: Mode, least: Mode): boolean {
  return MODES.indexOf(mode) >= MODES.indexOf(least);
}

export function allows(policy: Policy, capability: Capability | undefined): boolean {
  return !capability || CAPABILITIES[capability].allowed(policy);
}

/** The settings that would allow it, for a refusal's message. */
export function settingsFor(capability: Capability): string {
  return CAPABILITIES[capability].needs;
}

/** A host as URLs spell it (lower case, punycode, canonical address), or undefined if it is not a bare host. */
export function normalizeHost(entry: string): string | undefined {
  const bare = entry.trim().replace(/^\*?\./, "");
  const host = /^[\da-f]*:[\da-f]*:[\da-f:.]*$/i.test(bare) ? `[${bare}]` : bare;
  if (/[/\\@?#*\s]|:\d*$/.test(host)) return undefined;
  return URL.parse(`http://${host}`)?.hostname.replace(/\.$/, "");
}

export function coversHost(domains: readonly string[], host: string): boolean {
  return domains.some((domain) => host === domain || host.endsWith(`.${domain}`));
}

/** Told of each part of a request that is more than the operator allows, and of the limit. */
export type OnExcess = (field: string, limit: string) => void;

export function refuseExcess(field: string, limit: string): never {
  throw new ErrandError("forbidden", `${field} asks for more than this server allows (${limit}).`, { field });
}

/** What both the operator's policy and the request allow. */
export function narrowPolicy(policy: Policy, request: PolicyRequest | undefined, onExcess: OnExcess): Policy {
  if (!request) return policy;
  const { mode = policy.mode } = request;
  if (!reaches(policy.mode, mode)) onExcess("mode", policy.mode);
  const narrowSwitch = (name: "allowShell" | "allowFsWrite" | "allowUpload", field: string): boolean => {
    if (request[name] && !policy[name]) onExcess(`policy.${field}`, "false");
    return policy[name] && request[name] !== false;
  };
  return {
    ...policy,
    mode: reaches(policy.mode, mode) ? mode : policy.mode,
    allowShell: narrowSwitch("allowShell", "allow_shell"),
    allowFsWrite: narrowSwitch("allowFsWrite", "allow_fs_write"),
    allowUpload: narrowSwitch("allowUpload", "allow_upload"),
    domainAllowlist: narrowDomains(policy.domainAllowlist, request.domainAllowlist ?? [], onExcess),
  };
}

function narrowDomains(allowed: readonly string[], asked: readonly string[], onExcess: OnExcess): readonly string[] {
  if (asked.length === 0) return allowed;
  const field = "policy.domain_allowlist";
  const hosts = asked.flatMap((entry) => {
    if (allowed.includes(entry)) return [entry];
    const host = normalizeHost(entry);
    if (!host) throw new ErrandError("invalid", `${field}: ${JSON.stringify(entry)} is not a host name.`, { field });
    if (allowed.length === 0 || coversHost(allowed, host)) return [host];
    onExcess(field, `not ${host}`);
    return allowed.filter((domain) => coversHost([host], domain));
  });
  // An empty list would allow every host.
  return hosts.length > 0 ? hosts : refuseExcess(field, `not ${asked[0]}`);
}
