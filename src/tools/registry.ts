import { ErrandError } from "../core/error.ts";
import { allows, type Policy, settingsFor } from "../core/policy.ts";
import type { Caller } from "../core/task.ts";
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

  constructor(
    tools: readonly RegisteredTool[],
    sources: readonly ToolSource[],
    private readonly flowsOf: (caller: Caller) => Promise<RegisteredTool[]> = async () => [],
  ) {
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

  /** With the caller's own flows. */
  async offeredTo(caller: Caller, actor: Actor, policy: Policy): Promise<RegisteredTool[]> {
    const shared = this.offered(actor, policy);
    const own = (await this.flowsOf(caller)).filter(
      ({ name, needs }) => allows(policy, needs) && shared.every((tool) => tool.name !== name),
    );
    return [...shared, ...own];
  }

  /** The tool, if this actor may call it for this caller under this policy. */
  async find(name: string, actor: Actor, policy: Policy, caller: Caller): Promise<RegisteredTool> {
    const isNamed = (tool: RegisteredTool): boolean => tool.name === name;
    const tool =
      this.#fixed.get(name) ??
      (await this.ready.then(() => this.#changing().find(isNamed))) ??
      (await this.flowsOf(caller)).find(isNamed);
    if (tool?.source === "builtin" && !serves(tool, actor)) {
      const unless = tool.openedBy ? `, unless ${tool.openedBy} is set` : "";
      throw new ErrandError("forbidden", `${name} is only for scripts${unless}.`);
    }
    if (!tool || !serves(tool, actor)) {
      const names = (await this.offeredTo(caller, actor, policy)).map((known) => known.name);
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
