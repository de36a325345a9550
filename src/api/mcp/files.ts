import { realpath } from "node:fs/promises";
import { resolve, sep } from "node:path";
import { type InputRequiredResult, inputRequired, inputResponse } from "@modelcontextprotocol/server";
import { type Static, Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
import type { WirePart } from "../../core/message.ts";
import { SentFile, sentFilePart } from "../files.ts";
import { readLocalFile } from "../local-file.ts";
import { capabilitiesOf, type McpClient, type ToolRequest } from "./client.ts";

const LocalFile = Type.Object(
  { ...SentFile.properties, path: Type.Optional(Type.String({ description: "A file within the client's roots" })) },
  { additionalProperties: false },
);
export type McpFile = Static<typeof LocalFile>;

/** Only a client on this machine is offered `path`. */
export function filesSchema({ isLocal }: McpClient) {
  return Type.Array(isLocal ? LocalFile : SentFile, {
    maxItems: LIMITS.partsPerMessage - 1,
    description: "Files to upload or read",
  });
}

/** A real path has no links left in it, which could lead out of a root. */
function realPathOf(location: string, base = ""): Promise<string | undefined> {
  return Promise.try(() =>
    realpath(/^file:/i.test(location) ? Bun.fileURLToPath(location) : resolve(base, location)),
  ).catch(() => undefined);
}

async function withinRoots(path: string, roots: string[]): Promise<string> {
  for (const base of roots) {
    const real = await realPathOf(path, base);
    if (real && roots.some((root) => `${real}${sep}`.startsWith(root.endsWith(sep) ? root : root + sep))) return real;
  }
  // One message for both, so that it tells nothing of what lies outside.
  throw new ErrandError(
    "forbidden",
    `There is no file ${path} within the client's roots (${roots.join(", ") || "none"}).`,
  );
}

/** The files as parts of a message; or first, if any is a path, the request for the client's roots. */
export async function fileParts(call: ToolRequest, files: McpFile[] = []): Promise<WirePart[] | InputRequiredResult> {
  const answer = inputResponse(call.request.inputResponses, "roots");
  if (answer.kind !== "roots" && files.some(({ path }) => path !== undefined)) {
    if (capabilitiesOf(call).roots) return inputRequired({ inputRequests: { roots: inputRequired.listRoots() } });
    throw new ErrandError(
      "forbidden",
      "A path is read only within the client's roots, and this client offers none. Send base64 or a url.",
    );
  }
  const uris = answer.kind === "roots" ? answer.roots.map(({ uri }) => uri).filter((uri) => /^file:/i.test(uri)) : [];
  const roots = (await Promise.all(uris.map((uri) => realPathOf(uri)))).filter((root) => root !== undefined);
  const parts: WirePart[] = [];
  for (const [index, { path, ...file }] of files.entries()) {
    const local = path === undefined ? {} : await readLocalFile(await withinRoots(path, roots), call.deps.settings);
    parts.push(sentFilePart({ ...local, ...file }, index));
  }
  return parts;
}
