import type { VNode } from "preact";
import type { Overview } from "../../api/console/wire.ts";
import { call, hasToken, request } from "../lib/api.ts";
import { curlLine } from "../lib/curl-line.ts";
import { formatCount } from "../lib/format.ts";
import { useLoaded } from "../lib/hooks.ts";
import { CopyButton, ErrorMessage, Json, Section } from "./widgets.tsx";

const CARD_PATH = ".well-known/agent-card.json";

const REMOTE_TONES = { connecting: "waiting", up: "good", down: "bad", disabled: "neutral" };

interface Card {
  name: string;
  description: string;
  version: string;
  supportedInterfaces: { url: string; protocolBinding: string; protocolVersion: string }[];
}

function CardSection({ card, baseUrl }: { card: Card; baseUrl: string }): VNode {
  return (
    <Section title="Card" aside={<CopyButton text={`${baseUrl}/${CARD_PATH}`} label="Copy the card's URL" />}>
      <ul class="card entries">
        {card.supportedInterfaces.map(({ url, protocolBinding, protocolVersion }) => (
          <li key={`${protocolBinding} ${url}`} class="row">
            <span class="name">
              A2A {protocolVersion}, {protocolBinding}
            </span>
            <code class="grow clip">{url}</code>
          </li>
        ))}
        <li>
          <details>
            <summary class="row">
              <span class="name">The whole card</span>
              <code class="grow clip">{`${baseUrl}/${CARD_PATH}`}</code>
            </summary>
            <Json value={card} />
          </details>
        </li>
      </ul>
    </Section>
  );
}

function Remotes({ remotes }: Pick<Overview, "remotes">): VNode {
  return (
    <Section title="Remote agents and servers">
      <ul class="card entries">
        {remotes.map(({ name, type, state, detail, tools }) => (
          <li key={name} class="row">
            <code class="name">{name}</code>
            <span class="grow muted">{detail}</span>
            <span class="muted small">
              {type} · {formatCount(tools, "tool")}
            </span>
            <span class={`badge ${REMOTE_TONES[state]}`}>{state}</span>
          </li>
        ))}
        {remotes.length === 0 && (
          <li class="note muted">
            None. Those listed in <code>mcp-servers.toml</code> become tools of this agent.
          </li>
        )}
      </ul>
    </Section>
  );
}

function Tools({ tools }: Pick<Overview, "tools">): VNode {
  return (
    <Section title="Tools" aside={<span class="muted">{formatCount(tools.length, "tool")} that callers may use</span>}>
      <ul class="card entries">
        {tools.map(({ name, description, source, input }) => (
          <li key={name}>
            <details>
              <summary class="row">
                <code class="name">{name}</code>
                <span class="grow muted">{description}</span>
                {source !== "builtin" && <span class="badge active">{source}</span>}
              </summary>
              <Json value={input ?? { type: "object" }} />
            </details>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function AgentPage(): VNode {
  const { value, error } = useLoaded(() =>
    Promise.all([call<Overview>("overview"), request(CARD_PATH).then((response): Promise<Card> => response.json())]),
  );
  if (!value) {
    return (
      <main class="page">
        <ErrorMessage text={error} />
      </main>
    );
  }
  const [{ baseUrl, model, scripted, mode, tools, remotes }, card] = value;
  const curl = curlLine(baseUrl, "open example.com and report the title", hasToken());
  return (
    <main class="page">
      <header class="stack">
        <h1>{card.name}</h1>
        <p class="muted">{card.description}</p>
        <p class="row">
          <span class="badge neutral">Version {card.version}</span>
          <span class="badge neutral">Mode: {mode}</span>
          <span class="badge neutral">{scripted ? "Runs a script" : (model ?? "No model")}</span>
        </p>
      </header>
      <Section title="Send a task from a shell" aside={<CopyButton text={curl} label="Copy the curl line" />}>
        <pre class="code">{curl}</pre>
      </Section>
      <CardSection card={card} baseUrl={baseUrl} />
      <Remotes remotes={remotes} />
      <Tools tools={tools} />
    </main>
  );
}
