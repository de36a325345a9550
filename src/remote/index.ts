import type { Logger } from "../core/log.ts";
import type { Remotes } from "../core/remote.ts";
import { within } from "../core/time.ts";
import type { Actor, RegisteredTool } from "../core/tool.ts";
import type { Egress } from "../net/egress.ts";
import { type Environment, policyOf } from "../read-settings.ts";
import type { Settings } from "../settings.ts";
import { RemoteAccess } from "./access.ts";
import { readServers } from "./config.ts";
import { Remote } from "./remote.ts";

export interface RemoteDeps {
  settings: Settings;
  env: Environment;
  log: Logger;
  egress: Egress;
}

/** How long after start-up a task may wait for remotes that have not answered yet. */
const FIRST_DISCOVERY_MS = 5000;

/** Reads the list of remotes and starts connecting to them. A mistake in the file throws; no remote is waited for. */
export async function connectRemotes({ settings, env, log, egress }: RemoteDeps): Promise<Remotes> {
  const { file, servers } = await readServers(settings.mcpServers, env);
  const access = new RemoteAccess(egress, policyOf(settings));
  const actors: Actor[] = settings.offerRemoteTools ? ["model", "script", "caller"] : ["model", "script"];
  let tools: RegisteredTool[] = [];
  const changed = (): void => {
    tools = registeredTools(remotes, actors);
  };
  const remotes = servers.map((server) => new Remote(server, access, log.child({ remote: server.name }), changed));
  const tried = Promise.all(remotes.map((remote) => remote.server.enabled && remote.refresh()));
  return {
    file,
    list: () => tools,
    ready: within(FIRST_DISCOVERY_MS, tried).then(() => {}),
    status: () => remotes.map((remote) => remote.status()),
    async close() {
      await Promise.all(remotes.map((remote) => remote.close()));
    },
  };
}

function registeredTools(remotes: Remote[], actors: Actor[]): RegisteredTool[] {
  const tools = new Map<string, RegisteredTool>();
  for (const remote of remotes) {
    for (const { call: _, ...tool } of remote.tools) {
      const wanted = `${remote.server.name}__${tool.name}`;
      let name = wanted;
      for (let copy = 2; tools.has(name); copy++) name = `${wanted}_${copy}`;
      tools.set(name, {
        ...tool,
        name,
        source: "remote",
        actors,
        handler: (args, ctx) => remote.call(tool.name, args ?? {}, ctx),
      });
    }
  }
  return [...tools.values()];
}
