import { AgentCard, type AgentInterface } from "@a2a-js/sdk";
import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { ErrandError } from "../../core/error.ts";
import { type Fetch, withReplyLimit } from "../origin-fetch.ts";

/** An A2A agent whose card has been read. */
export interface Agent {
  card: AgentCard;
  client: Client;
  /** Its name, the protocol version and binding in use, and how many skills it has. */
  summary: string;
}

const BINDINGS = ["JSONRPC", "HTTP+JSON"];
const CARD_PATH = ".well-known/agent-card.json";

/** Reads the card at a base or card URL, and picks its 1.0 interface, or else its 0.3 one. */
export async function findAgent(url: URL, request: Fetch, signal: AbortSignal): Promise<Agent> {
  const fetchImpl = withReplyLimit(request) as typeof fetch;
  const { json, cardUrl } = await fetchCard(url, fetchImpl, signal);
  const options = { fetchImpl, legacyCompat: { enabled: true } };
  const card = readCard(json);
  const usable = card.supportedInterfaces.filter(
    ({ url, protocolBinding }) => url && URL.canParse(url, cardUrl) && BINDINGS.includes(protocolBinding.toUpperCase()),
  );
  const speaking = (version: RegExp): AgentInterface | undefined =>
    usable.find(({ protocolVersion }) => version.test(protocolVersion));
  const chosen = speaking(/^1(\.|$)/) ?? speaking(/^0\.|^$/);
  if (!chosen) {
    throw new ErrandError(
      "failed",
      `The card at ${cardUrl.host} has no A2A 1.0 or 0.3 interface over JSON-RPC or HTTP+JSON.`,
    );
  }
  const protocolVersion = chosen.protocolVersion.startsWith("1") ? "1.0" : "0.3";
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
  }).createFromAgentCard({
    ...card,
    // The factory would take a card that has these for ProtoJSON, and read it a second time.
    securitySchemes: {},
    supportedInterfaces: [{ ...chosen, protocolVersion, url: new URL(chosen.url, cardUrl).href }],
  });
  const skills = `${card.skills.length} skill${card.skills.length === 1 ? "" : "s"}`;
  const name = `${card.name} ${card.version}`.trim();
  return { card, client, summary: `${name}, A2A ${protocolVersion} over ${chosen.protocolBinding}, ${skills}` };
}

function cardUrls(url: URL): URL[] {
  if (url.pathname.endsWith(".json")) return [url];
  const below = new URL(`${url.pathname.replace(/\/?$/, "/")}${CARD_PATH}`, url.origin);
  // The URL may also be a card's own, or an endpoint of an agent whose card is at the root.
  return url.pathname === "/" ? [below] : [below, url, new URL(`/${CARD_PATH}`, url)];
}

async function fetchCard(url: URL, request: Fetch, signal: AbortSignal): Promise<{ json: object; cardUrl: URL }> {
  const problems: string[] = [];
  for (const cardUrl of cardUrls(url)) {
    const response = await request(cardUrl, { signal, headers: { "A2A-Version": "1.0", accept: "application/json" } });
    const json = await response.json().catch(() => signal.throwIfAborted());
    const isCard =
      typeof json?.name === "string" && (json.url || json.supportedInterfaces || json.supported_interfaces);
    if (response.ok && isCard) return { json, cardUrl };
    const problem = response.ok ? "is not an agent card" : `answered ${response.status}`;
    problems.push(`${cardUrl.origin}${cardUrl.pathname} ${problem}`);
  }
  throw new ErrandError("failed", `No A2A agent was found: ${problems.join("; ")}.`);
}

/** The fields that both versions share read as 1.0. A card without 1.0's list of interfaces has 0.3's. */
function readCard(json: object): AgentCard {
  const card = AgentCard.fromJSON(json);
  if (card.supportedInterfaces.length > 0) return card;
  const legacy = { ...json, skills: [], capabilities: {}, defaultInputModes: [], defaultOutputModes: [] };
  const resolver = new DefaultAgentCardResolver({ legacyCompat: { enabled: true } });
  return { ...card, supportedInterfaces: resolver.normalizeAgentCard(legacy).supportedInterfaces ?? [] };
}
