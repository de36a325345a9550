import type { Policy } from "../../../core/policy.ts";
import type { TaskService } from "../../../core/service.ts";
import type { RegisteredTool } from "../../../core/tool.ts";
import type { Settings } from "../../../settings.ts";
import { VERSION } from "../../../version.ts";
import { LOOPBACK_HOST } from "../../http/anonymous.ts";
import { optionsExtension } from "../metadata-options.ts";
import { securityFields } from "./security.ts";
import type { Signer } from "./signer.ts";
import { mainSkill, NO_SKILL, type Skill, toolSkill, toolsExtension } from "./skills.ts";

export const JWKS_PATH = "/.well-known/jwks.json";

const SIGNED_CARDS_KEPT = 16;

export interface CardDeps {
  service: TaskService;
  settings: Settings;
  policy: Policy;
  /** Whether a bearer token is required, be it a fixed one, a JWT or one that a host checks. */
  bearer: boolean;
  /** A host's runner carries out the tasks. */
  ownRunner?: boolean;
  mainSkill?: Skill;
}

export interface CardRequest {
  baseUrl: string;
  /** With the fields that 0.3 clients need. */
  hybrid: boolean;
  /** Every tool that the caller may call, in place of only the operator's. */
  extended?: RegisteredTool[];
}

/** The agent card, made afresh from the settings and the tools, since a host's tools may change. */
export class AgentCards {
  readonly #main?: Skill;
  readonly #signed = new Map<string, Promise<object[]>>();
  /** Where gRPC listens, once it does. */
  grpc?: { hostname: string; port: number };

  constructor(
    private readonly deps: CardDeps,
    private readonly signer: Signer | undefined,
  ) {
    this.#main = deps.mainSkill ?? mainSkill(deps.settings, deps.policy, deps.ownRunner ?? false);
  }

  jwks(): object {
    return { keys: this.signer ? [this.signer.publicKey] : [] };
  }

  async card(request: CardRequest): Promise<object> {
    const card = this.#unsigned(request);
    const { baseUrl } = request;
    // Signing whatever a Host header says would vouch for anyone's address.
    const trusted = this.deps.settings.a2aPublicUrl || LOOPBACK_HOST.test(new URL(baseUrl).hostname);
    const { signer } = this;
    if (!signer || !trusted) return card;
    if (this.#signed.size > SIGNED_CARDS_KEPT) this.#signed.clear();
    const signatures = this.#signed.getOrInsertComputed(JSON.stringify(card), () =>
      signer.sign(card, baseUrl + JWKS_PATH),
    );
    return { ...card, signatures: await signatures };
  }

  #unsigned({ baseUrl, hybrid, extended }: CardRequest): object {
    const { service, settings, bearer } = this.deps;
    const tools = (extended ?? service.tools().filter(({ source }) => source === "operator")).filter(
      (tool) => !tool.deprecated,
    );
    const skills = [...(this.#main ? [this.#main] : []), ...tools.map(toolSkill)];
    return {
      name: settings.name,
      description: settings.description ?? this.#main?.description ?? "Serves its operator's tools over A2A.",
      version: VERSION,
      supportedInterfaces: this.#interfaces(baseUrl),
      capabilities: {
        streaming: true,
        pushNotifications: true,
        extendedAgentCard: true,
        extensions: [...(tools.length > 0 ? [toolsExtension(tools)] : []), optionsExtension()],
      },
      ...securityFields(settings, bearer, hybrid),
      defaultInputModes: ["text/plain", "application/json", "*/*"],
      defaultOutputModes: ["text/plain", "application/json", "image/png", "application/pdf", "*/*"],
      skills: skills.length > 0 ? skills : [NO_SKILL],
      ...(hybrid && {
        protocolVersion: "0.3",
        url: `${baseUrl}/a2a`,
        preferredTransport: "JSONRPC",
        supportsAuthenticatedExtendedCard: true,
      }),
    };
  }

  #interfaces(baseUrl: string): object[] {
    const at = (url: string, protocolBinding: string, protocolVersion = "1.0"): object => ({
      url,
      protocolBinding,
      protocolVersion,
    });
    const { grpc } = this;
    // A listener on one address answers only there; one on all of them, wherever the card was reached.
    const anywhere = this.deps.settings.a2aPublicUrl || grpc?.hostname === "0.0.0.0" || grpc?.hostname === "[::]";
    return [
      at(`${baseUrl}/a2a/v1`, "JSONRPC"),
      at(`${baseUrl}/a2a/v1`, "HTTP+JSON"),
      ...(grpc ? [at(`${anywhere ? new URL(baseUrl).hostname : grpc.hostname}:${grpc.port}`, "GRPC")] : []),
      at(`${baseUrl}/a2a`, "JSONRPC", "0.3"),
    ];
  }
}
