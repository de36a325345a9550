// The licence notices of everything in the binary that is not Errand's own.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";

export const NOTICES_FILE = "THIRD-PARTY-NOTICES.txt";

const PACKAGE_FOLDER = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|copying|notice|third.?party)([-_]\w+)?(\.(md|markdown|txt|\w*mit|bsd))?$/i;
/** A package that was itself bundled keeps its parts' notices in such comments. */
const LEGAL_COMMENT = /^\/\*(?:!|\*?[\s*]*(?:@license|@preserve|copyright|MIT License|Apache License))[\s\S]*?\*\//gim;

const read = (path: string): string => readFileSync(path, "utf8").trim();
const section = (title: string, texts: Iterable<string>): string => [`===== ${title} =====`, ...texts].join("\n\n");

/** The licence files in a folder, and in those above it as far as its package's. */
function licencesAbove(folder: string, packageFolder: string): string[] {
  const files = readdirSync(folder, { withFileTypes: true }).filter((it) => it.isFile() && LICENCE_FILE.test(it.name));
  const above = folder === packageFolder ? [] : licencesAbove(dirname(folder), packageFolder);
  return [...above, ...files.map(({ name }) => read(join(folder, name)))];
}

/** Some packages have their licence only at the end of the README. */
function readmeLicence(folder: string): string[] {
  const path = join(folder, "README.md");
  return (
    (existsSync(path) &&
      read(path)
        .match(/^(#+ *licen[cs]e|licen[cs]e\n[-=]+)[\s\S]*/im)
        ?.slice(0, 1)) ||
    []
  );
}

function packageSection(folder: string, files: string[]): string {
  const { name, version, license, author } = JSON.parse(read(join(folder, "package.json")));
  const texts = [...new Set(files.map(dirname))].flatMap((inside) => licencesAbove(inside, folder));
  if (texts.length === 0) {
    if (!license) throw new Error(`${relative(".", folder)} is bundled, but states no licence`);
    texts.push(`Licensed under ${license}${author ? ` by ${author.name ?? author}` : ""}.`, ...readmeLicence(folder));
  }
  const comments = files.flatMap((file) => read(file).match(LEGAL_COMMENT) ?? []);
  return section(`${name} ${version}${license ? ` (${license})` : ""}`, new Set([...texts, ...comments]));
}

/** `files` are the absolute paths of all that the bundler took in. */
export function noticesOf(files: string[]): string {
  // Its character maps are read as data, which the bundler does not see. unpdf holds a copy of its code.
  const characterMaps = Bun.resolveSync("pdfjs-dist/cmaps/LICENSE", import.meta.dir);
  const packages = Map.groupBy(new Set([...files, characterMaps].sort()), (file) => PACKAGE_FOLDER.exec(file)?.[0]);
  const sections = packages.entries().flatMap(([folder, inside]) => (folder ? [packageSection(folder, inside)] : []));
  // Bun's executable comes without its notice, which is published with its types.
  const bun = join(dirname(Bun.resolveSync("bun-types/package.json", import.meta.dir)), "docs/project/license.mdx");
  const runtime = section(`Bun ${Bun.version}, the runtime`, [read(bun).replace(/^---[\s\S]*?---\s*/, "")]);
  const intro = `Errand's binary holds the software below, each under its own licence.
Where a package only names its licence, the same licence's text stands under another package.`;
  return `${[intro, runtime, ...new Set(sections)].join("\n\n\n")}\n`;
}
