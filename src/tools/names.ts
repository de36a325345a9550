import type { RegisteredTool } from "../core/tool.ts";

const MAX_LENGTH = 64;

/** The tools by names that model providers and MCP accept. A name that is too long, or taken, ends in a hash. */
export function safeToolNames(tools: readonly RegisteredTool[]): Map<string, RegisteredTool> {
  const named = new Map<string, RegisteredTool>();
  for (const tool of tools) {
    const plain = tool.name.replace(/[^\w-]/g, "_").replace(/^(?![a-z_])/i, "_");
    const suffix = `_${Bun.hash.crc32(tool.name).toString(36)}`;
    const fits = plain.length <= MAX_LENGTH && !named.has(plain);
    named.set(fits ? plain : plain.slice(0, MAX_LENGTH - suffix.length) + suffix, tool);
  }
  return named;
}
