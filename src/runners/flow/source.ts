import { REPLAY_TOOL, type Recording } from "./flow.ts";
import { type Escaping, Template } from "./template.ts";

/** Stands for all of the flow's arguments. */
export const INPUT = Symbol("input");

/** A file for TOOLS. Its description goes on the public card, so it holds nothing that the task's caller wrote. */
export function sourceOf(name: string, { goal, parameters, steps }: Recording): string {
  const host = URL.parse(steps.find(({ expect }) => expect?.url)?.expect?.url ?? "")?.hostname;
  const description = `Replays the saved flow ${name}${host ? ` on ${host}` : ""}, and returns what the page then shows.`;
  const properties = parameters.map(
    ({ name, label }) => `        ${name}: ${code({ type: "string", description: label })},\n`,
  );
  return `// A saved flow: edit it freely. Each step's \`expect\` is checked once it has run, and \`*\` there matches anything.
export const tools = [
  {
    name: ${code(name)},
    description: ${code(description)},
    input: {
      type: "object",
      properties: {${properties.length > 0 ? `\n${properties.join("")}      ` : ""}},
      required: ${code(parameters.map(({ name }) => name))},
      additionalProperties: false,
    },
    handler: (input, ctx) =>
      ctx.call(${code(REPLAY_TOOL)}, {
        goal: ${code(goal)},
        steps: [
${steps.map((step) => `          ${code(step)},`).join("\n")}
        ],
      }),
  },
];
`;
}

/** A value as JavaScript. Pages chose some of these strings, so each is escaped and none can become code. */
function code(value: unknown): string {
  if (value === INPUT) return "input";
  if (value instanceof Template) return expressionOf(value);
  if (typeof value === "string" && value.includes("\n")) return `\`${value.split("\n").map(inBackticks).join("\n")}\``;
  if (Array.isArray(value)) return `[${value.map(code).join(", ")}]`;
  if (typeof value === "string" && value.includes('"') && !value.includes("'")) return `'${inner(value)}'`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).map(
    ([key, field]) => `${/^[a-z]\w*$/i.test(key) ? key : `[${code(key)}]`}: ${code(field)}`,
  );
  return fields.length > 0 ? `{ ${fields.join(", ")} }` : "{}";
}

const ESCAPED: Record<Escaping, (value: string) => string> = {
  none: (value) => value,
  quoted: (value) => `JSON.stringify(${value}).slice(1, -1)`,
  url: (value) => `encodeURIComponent(${value})`,
  css: (value) => `${value}.replace(/[^\\w-]/gu, (c) => "\\\\" + c.codePointAt(0).toString(16) + " ")`,
};

/** A template as JavaScript, which reads its parameters from the object named `input`. */
export function expressionOf(template: Template, input = "input"): string {
  if (!template.hasParameters) return code(template.pieces.join(""));
  const pieces = template.pieces.filter(Boolean);
  const parts = pieces.map((piece) =>
    typeof piece === "string"
      ? inBackticks(piece)
      : `\${${ESCAPED[piece.escaping](`${input}.${piece.parameter.name}`)}}`,
  );
  return parts.length === 1 ? (parts[0] as string).slice(2, -1) : `\`${parts.join("")}\``;
}

function inBackticks(text: string): string {
  return inner(text).replace(/[`$]/g, "\\$&");
}

/** The inside of a string literal that is not in double quotes. */
function inner(text: string): string {
  return text
    .split('"')
    .map((piece) => JSON.stringify(piece).slice(1, -1))
    .join('"');
}
