/// <reference lib="dom" />
// Part of the source runs in pages, and a host's type check reads that part too.
import type { TokenValidator } from "./api/http/auth.ts";
import type { BunServer } from "./api/http/request-context.ts";
import { Server, type ServerOptions, type Urls } from "./api/server.ts";
import { createApp } from "./app.ts";
import { ErrandError } from "./core/error.ts";
import type { Logger } from "./core/log.ts";
import type { Runner, TaskContext, Tool } from "./core/tool.ts";
import { createLogger } from "./log.ts";
import { readSettings, SETTINGS, withDefaults } from "./read-settings.ts";
import type { SettingsInput } from "./settings.ts";
import { type HostRegistry, hostToolSource, operatorTools } from "./tools/operator.ts";
import { requireDistinctNames } from "./tools/registry.ts";

export type { DirectCallRule, Skill } from "./api/a2a/index.ts";
export type { ErrorKind } from "./core/error.ts";
export type { Artifact, Message, Part, Turn, WirePart } from "./core/message.ts";
export type { PublishedArtifact, ToolInfo } from "./core/tool.ts";
export type { HostRegistry, TaskContext, TokenValidator, Tool };
export { ErrandError };

/** A HEADLESS_SCRIPT's default export, and a host's runner. */
export type Script = Runner<TaskContext>;

/** Any setting can be given by its name in camel case; the environment gives the rest. */
export interface CreateServerOptions extends Omit<SettingsInput, "tools">, Omit<ServerOptions, "ownRunner"> {
  tools?: readonly Tool[];
  registry?: HostRegistry;
  /** Runs every task, in place of the script, the model and plain steps. */
  runner?: Script;
  /** The base of card and artifact links. */
  publicUrl?: string;
  logger?: Logger;
}

export interface ErrandServer extends AsyncDisposable {
  /** On a port of 127.0.0.1 (0 for a free one), on `HOST:PORT`, or where the settings say. */
  listen(address?: number | string): Promise<{ url: string; port: number; urls: Urls }>;
  /** The main port's routes. With no token set, pass Bun's server on, so that loopback callers can be told apart. */
  fetch(request: Request, server?: BunServer): Promise<Response>;
  stop(): Promise<void>;
}

/** The server of `errand serve`, for a program of your own. Nothing starts until `listen` or the first `fetch`. */
export function createServer(options: CreateServerOptions = {}): ErrandServer {
  const { tools = [], registry, runner, publicUrl, logger, tokenValidator, directCall, mainSkill, ...named } = options;
  const unknown = Object.keys(named).find((name) => !SETTINGS.some(([key]) => key === name));
  if (unknown) throw new ErrandError("invalid", `createServer has no option named ${unknown}.`);
  const { env } = process;
  const settings = withDefaults(readSettings(env, { a2aPublicUrl: publicUrl, ...named }, (key) => key));
  const host = {
    tools: operatorTools(tools, "createServer"),
    toolSource: registry && hostToolSource(registry),
    runner,
  };

  requireDistinctNames(host.tools);

  let created: Promise<Server> | undefined;
  const server = (): Promise<Server> => {
    created ??= (async () => {
      const log = logger ?? (await createLogger(settings.logLevel));
      const app = await createApp({ settings, env, log, role: "server", ...host });
      return Server.create(app, { tokenValidator, directCall, mainSkill, ownRunner: runner !== undefined });
    })();
    return created;
  };
  const stop = async (): Promise<void> => (await created?.catch(() => undefined))?.stop();

  return {
    async listen(address) {
      const given = typeof address === "number" ? `127.0.0.1:${address}` : address;
      const urls = await (await server()).listen(readSettings({}, { httpAddr: given }, () => "address").httpAddr);
      return { url: urls.http, port: Number(new URL(urls.http).port), urls };
    },
    async fetch(request, bunServer) {
      const ready = await server();
      await ready.start();
      return ready.fetch(request, bunServer);
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
