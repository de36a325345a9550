import type { LanguageModelV4FunctionTool, LanguageModelV4Prompt } from "@ai-sdk/provider";
import { tryParseJson } from "../../../core/json.ts";
import type { Logger } from "../../../core/log.ts";
import type { RegisteredTool, ToolInfo } from "../../../core/tool.ts";
import { estimateTokens } from "../tokens.ts";
import type { ReplyPart } from "./stream.ts";
import { PortableSchema, UntranslatableSchema } from "./tool-schema.ts";

/** A tool under the name that the model knows it by. One with no source is the loop's own. */
export type NamedTool = readonly [name: string, tool: ToolInfo & Partial<Pick<RegisteredTool, "source">>];

interface Entry {
  tool: NamedTool[1];
  input: PortableSchema;
  definition: LanguageModelV4FunctionTool;
}

const isBuiltIn = ({ tool }: Entry): boolean => (tool.source ?? "builtin") === "builtin";

/** The tools of one task, as its provider is sent them. */
export class ModelTools {
  readonly #entries = new Map<string, Entry>();
  #tokens?: number;

  constructor(
    tools: Iterable<NamedTool>,
    private readonly log: Logger,
  ) {
    for (const [name, tool] of tools) {
      try {
        const input = new PortableSchema(tool.input);
        const definition = {
          type: "function" as const,
          name,
          description: tool.description,
          inputSchema: input.schema,
        };
        this.#entries.set(name, { tool, input, definition });
      } catch (error) {
        if (!(error instanceof UntranslatableSchema || error instanceof URIError)) throw error;
        this.#leaveOut(tool, error.message);
      }
    }
  }

  definitions(): LanguageModelV4FunctionTool[] {
    return [...this.#entries.values()].map(({ definition }) => definition);
  }

  tokens(): number {
    this.#tokens ??= estimateTokens(JSON.stringify(this.definitions()));
    return this.#tokens;
  }

  /** Leaves out the operator's and remotes' tools that a provider's refusal names, by place, name or number. */
  dropRefused(cause: string): boolean {
    const all = [...this.#entries.values()];
    const places = [...cause.matchAll(/(?:tools|declarations)[.[](\d+)(?!\]\.function_?declarations)/gi)];
    const words = new Set(cause.match(/[\w-]+/g));
    const limit = /tools.*?(?:maximum|at most|more than)\D{0,30}(\d+)/i.exec(cause)?.[1];
    const added = all.filter((entry) => !isBuiltIn(entry));
    const named = added.filter(
      (entry) => words.has(entry.definition.name) || places.some(([, at]) => all[Number(at)] === entry),
    );
    const excess = all.length - Number(limit);
    const refused = named.length === 0 && excess > 0 ? added.slice(-excess) : named;
    for (const { tool, definition } of refused) {
      this.#entries.delete(definition.name);
      this.#leaveOut(tool, `the provider refused it (${cause})`);
    }
    this.#tokens = undefined;
    return refused.length > 0;
  }

  /** A reply's calls under the tools' own keys. */
  fromModel(parts: ReplyPart[]): ReplyPart[] {
    return parts.map((part) => {
      if (part.type !== "tool-call") return part;
      const args = tryParseJson(String(part.input));
      const mapped = this.#entries.get(part.toolName)?.input.toTool(args) ?? args;
      return mapped === args ? part : { ...part, input: mapped };
    });
  }

  /** The earlier calls as the model wrote them. */
  toModel(prompt: LanguageModelV4Prompt): LanguageModelV4Prompt {
    return prompt.map((message) => {
      if (message.role !== "assistant") return message;
      const content = message.content.map((part) =>
        part.type === "tool-call"
          ? { ...part, input: this.#entries.get(part.toolName)?.input.toModel(part.input) ?? part.input }
          : part,
      );
      return { ...message, content };
    });
  }

  #leaveOut({ name }: ToolInfo, why: string): void {
    this.log.warn(`The tool ${name} is not offered to the model: ${why}`);
  }
}
