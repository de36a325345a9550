import type { Secrets } from "../core/secrets.ts";
import type { Workspace } from "../core/workspace.ts";

/** Keeps secrets out of saved text, and out of file names, which pages choose for their downloads. */
export function maskedWorkspace(workspace: Workspace, { list, mask }: Secrets): Workspace {
  if (list.length === 0) return workspace;
  const { owner, id, saved } = workspace;
  return {
    owner,
    id,
    saved,
    get dir() {
      return workspace.dir;
    },
    get touched() {
      return workspace.touched;
    },
    ensure: () => workspace.ensure(),
    pathOf: (name) => workspace.pathOf(name),
    collect: () => workspace.collect(),
    save: (name, content, type) =>
      workspace.save(mask(name), typeof content === "string" ? mask(content) : content, type),
    adopt: (name, path, type) => workspace.adopt(mask(name), path, type),
  };
}
