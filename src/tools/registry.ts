import { ErrandError } from "../core/error.ts";
import { allows, type Policy, settingsFor } from "../core/policy.ts";
import type { Actor, RegisteredTool, ToolSource } from "../core/tool.ts";

const NAMES_IN_AN_ERROR = 40;

const serves = (tool: RegisteredTool, actor: Actor): boolean => tool.actors?.includes(actor) ?? true;

export function requireDistinctNames(tools: readonly RegisteredTool[]): void {
  for (const [name, same] of Map.groupBy(tools, (tool) => tool.name)) {
    if (same.length > 1) throw new ErrandError("invalid", `Two tools are named ${name}.`);
  }
}

/** Every tool, for every kind of caller. */
export class ToolRegistry {
  readonly #fixed: Map<string, RegisteredTool>;
  readonly #sources: readonly ToolSource[];
  /** Settles once the sources have had their chance to list their tools. */
  readonly ready: Promise<unknown>;

  constructor(tools: readonly RegisteredTool[], sources: readonly ToolSource[]) {
    requireDistinctNames(tools);
    this.#fixed = new Map(tools.map((tool) => [tool.name, tool]));
    this.#sources = sources;
    this.ready = Promise.all(sources.map(({ ready }) => ready));
  }

  offered(actor: Actor, policy: Policy): RegisteredTool[] {
    return [...this.#fixed.values(), ...this.#changing()].filter(
      (tool) => serves(tool, actor) && allows(policy, tool.needs),
    );
  }

  /** The tool, if this actor may call it under this policy. */
  async find(name: string, actor: Actor, policy: Policy): Promise<RegisteredTool> {
    const tool = this.#fixed.get(name) ?? (await this.ready.then(() => this.#changing().find((t) => t.name === name)));
    if (tool?.source === "builtin" && !serves(tool, actor)) {
      const unless = tool.openedBy ? `, unless ${tool.openedBy} is set` : "";
      throw new ErrandError("forbidden", `${name} is only for scripts${unless}.`);
    }
    if (!tool || !serves(tool, actor)) {
      const names = this.offered(actor, policy).map((known) => known.name);
      const known =
        names.length > 0 ? `The tools are: ${names.slice(0, NAMES_IN_AN_ERROR).join(", ")}` : "There are none";
      throw new ErrandError("not-found", `Unknown tool ${JSON.stringify(name.slice(0, 100))}. ${known}.`);
    }
    if (tool.needs && !allows(policy, tool.needs)) {
      throw new ErrandError("forbidden", `${name} is not allowed by policy. It needs ${settingsFor(tool.needs)}.`);
    }
    return tool;
  }

  #changing(): RegisteredTool[] {
    return this.#sources.flatMap((source) => source.list()).filter(({ name }) => !this.#fixed.has(name));
  }
}
