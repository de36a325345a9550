import type { AnyElysia } from "elysia";
import type { Logger } from "../../core/log.ts";
import type { Webhooks } from "../../tasks/push/webhooks.ts";
import { AgentCards, type CardDeps } from "./card/card.ts";
import type { Signer } from "./card/signer.ts";
import { type DirectCallRule, standardRule } from "./direct-call.ts";
import type { GrpcListener, GrpcOptions } from "./grpc.ts";
import { Operations } from "./operations.ts";
import { a2aRoutes } from "./routes.ts";

export type { Skill } from "./card/skills.ts";
export type { DirectCallRule } from "./direct-call.ts";

export interface A2aDeps extends CardDeps {
  log: Logger;
  webhooks: Webhooks;
  /** Replaces the standard rule. */
  directCall?: DirectCallRule;
}

export interface A2a {
  /** A new set of the HTTP routes, for one port. */
  routes(): AnyElysia;
  /** Loads gRPC, listens until `close`, and adds the address to the card. Gives the port. */
  serveGrpc(options: GrpcOptions): Promise<number>;
  close(): Promise<void>;
}

export async function createA2a(deps: A2aDeps): Promise<A2a> {
  const { service, settings, log, webhooks } = deps;
  const inlineMaxBytes = settings.a2aInlineMaxBytes;
  const cards = new AgentCards(deps, await signerOf(deps));
  const operations = new Operations({
    service,
    webhooks,
    inlineMaxBytes,
    // With the shortcut, a script or a host's runner would never be given a task.
    directCall: deps.directCall ?? standardRule(service, !settings.headlessScript && !deps.ownRunner),
    extendedCard: async ({ baseUrl, codec, caller }) =>
      cards.card({ baseUrl, hybrid: codec.version === "0.3", extended: await service.toolsOf(caller) }),
  });
  let grpc: GrpcListener | undefined;
  return {
    routes: () => a2aRoutes({ operations, log }, cards),
    async serveGrpc(options) {
      const hostname = options.hostname.includes(":") ? `[${options.hostname}]` : options.hostname;
      const httpUrl = settings.a2aPublicUrl?.replace(/\/+$/, "") ?? options.httpUrl;
      const { listenGrpc } = await import("./grpc.ts");
      grpc = await listenGrpc({ operations, log }, { ...options, hostname, httpUrl });
      cards.grpc = { hostname, port: grpc.port };
      return grpc.port;
    },
    async close() {
      await grpc?.close();
    },
  };
}

async function signerOf({ settings, log }: A2aDeps): Promise<Signer | undefined> {
  if (!settings.cardSigningKey) return undefined;
  if (!settings.a2aPublicUrl) {
    log.warn("The card is signed only for loopback addresses until ERRAND_A2A_PUBLIC_URL says where this agent lives");
  }
  return await (await import("./card/signer.ts")).loadSigner(settings.cardSigningKey);
}
