import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";

const NOT_OWN = /^\/\$bunfs|\/node_modules\//;
const REPLACED = /\uFFFD|\\uFFFD/i;

/** Bun puts U+FFFD in place of bytes that are not UTF-8, and the script would then type that into a page. */
function requireUtf8(file: string): void {
  const bytes = readFileSync(file);
  if (isUtf8(bytes)) return;
  const text = bytes.toString();
  const loader = /\.[cm]?([jt]sx?)$/.exec(file)?.[1] as Bun.JavaScriptLoader | undefined;
  // In a comment they do no harm.
  if (loader && !REPLACED.test(new Bun.Transpiler({ loader }).transformSync(text))) return;
  const line = text.slice(0, text.indexOf("\uFFFD")).split("\n").length;
  throw Object.assign(new Error("it is not UTF-8; save it as UTF-8"), { position: { file, line } });
}

/** Imports the operator's module, and checks it and the files of theirs that it imports. */
export async function importUserModule(file: string): Promise<Record<string, unknown>> {
  const before = new Set(Object.keys(require.cache));
  const exported = await import(file);
  const imported = Object.keys(require.cache).filter((path) => !before.has(path) && !NOT_OWN.test(path));
  for (const path of new Set([file, ...imported.filter((path) => /\.([cm]?[jt]sx?|json|toml|txt)$/.test(path))])) {
    if (existsSync(path)) requireUtf8(path);
  }
  return exported;
}
