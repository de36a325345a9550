import type { Secrets } from "../core/secrets.ts";
import type { FileContent, Workspace } from "../core/workspace.ts";

/** Keeps secrets out of saved text, and out of file names, which pages choose for their downloads. */
export function maskedWorkspace(workspace: Workspace, { mask }: Secrets): Workspace {
  const { owner, id, saved } = workspace;
  const masked = (content: FileContent): FileContent => (typeof content === "string" ? mask(content) : content);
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
    clear: (except) => workspace.clear(except),
    save: (name, content, type) => workspace.save(mask(name), masked(content), type),
    replace: (name, content, type) => workspace.replace(mask(name), masked(content), type),
    adopt: (name, path, type) => workspace.adopt(mask(name), path, type),
  };
}
