import { REPLAY_TOOL } from "./flow.ts";
import { type Recording, Template } from "./record.ts";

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
  if (value instanceof Template) return templateCode(value);
  if (Array.isArray(value)) return `[${value.map(code).join(", ")}]`;
  if (typeof value === "string" && value.includes('"') && !value.includes("'")) return `'${inner(value)}'`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const fields = Object.entries(value).map(
    ([key, field]) => `${/^[a-z]\w*$/i.test(key) ? key : `[${code(key)}]`}: ${code(field)}`,
  );
  return fields.length > 0 ? `{ ${fields.join(", ")} }` : "{}";
}

function templateCode({ pieces: all }: Template): string {
  const pieces = all.filter(Boolean);
  const [only = ""] = pieces;
  if (pieces.length <= 1) return typeof only === "string" ? code(only) : `input.${only.name}`;
  const parts = pieces.map((piece) =>
    typeof piece === "string" ? inner(piece).replace(/[`$]/g, "\\$&") : `\${input.${piece.name}}`,
  );
  return `\`${parts.join("")}\``;
}

/** The inside of a string literal that is not in double quotes. */
function inner(text: string): string {
  return text
    .split('"')
    .map((piece) => JSON.stringify(piece).slice(1, -1))
    .join('"');
}
