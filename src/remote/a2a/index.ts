import type { AgentCard, AgentSkill } from "@a2a-js/sdk";
import { isObject, tryParseJson } from "../../core/json.ts";
import { TOOLS_EXTENSION } from "../../core/remote.ts";
import type { JsonSchema } from "../../core/schema.ts";
import type { RemoteAccess } from "../access.ts";
import type { WebServer } from "../config.ts";
import type { RemoteConnection, RemoteTool } from "../connection.ts";
import { type Agent, findAgent } from "./agent.ts";
import { SkillCaller } from "./skill-caller.ts";

const TASK_INPUT = {
  type: "object",
  properties: { task: { type: "string", minLength: 1, description: "What the agent should do, in plain words" } },
  required: ["task"],
};

/** An A2A agent's skills, as tools. */
export function connectAgent(server: WebServer, access: RemoteAccess): RemoteConnection {
  const request = access.protocolFetch(server);
  const caller = new SkillCaller(server, access);
  return {
    async list(signal) {
      const agent = await findAgent(server.url, request, signal);
      return { detail: agent.summary, tools: toolsOf(agent, caller) };
    },
    close: () => caller.idle(),
  };
}

function toolsOf(agent: Agent, caller: SkillCaller): RemoteTool[] {
  const { card } = agent;
  const schemas = publishedSchemas(card);
  const named = card.skills.filter(({ id }) => id);
  const skills: Pick<AgentSkill, "id" | "name" | "description">[] =
    named.length > 0 ? named : [{ id: "task", name: card.name, description: card.description }];
  return skills.map(({ id, name, description }) => {
    const about = { name: id, description: description || name || id };
    if (schemas.has(id))
      return { ...about, input: schemas.get(id), call: (args, ctx) => caller.callTool(agent, id, args, ctx) };
    return {
      name: id,
      description: `Hands a task to the agent ${card.name} and waits for its answer. ${about.description}`,
      input: TASK_INPUT,
      call: ({ task }, ctx) => caller.runTask(agent, id, String(task), ctx),
    };
  });
}

/** By skill, for the skills that are tools. Each schema is JSON text; one that is not is left to the agent to check. */
function publishedSchemas(card: AgentCard): Map<string, JsonSchema | undefined> {
  const tools = card.capabilities?.extensions.find(({ uri }) => uri === TOOLS_EXTENSION)?.params?.tools;
  const parse = (text: string): JsonSchema | undefined => {
    const schema = tryParseJson(text);
    return isObject(schema) ? { ...schema, type: "object" } : undefined;
  };
  return new Map(Array.isArray(tools) ? tools.map((tool) => [tool?.name, parse(tool?.input)]) : []);
}
