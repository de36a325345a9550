import { expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { $ } from "bun";
import manifest from "../package.json";
import { ROOT, tempDir } from "./support/errand.ts";

const read = (...path) => readFileSync(join(...path), "utf8");
const copied = (pattern) => [...read(ROOT, "Dockerfile").matchAll(pattern)].flatMap(([, paths]) => paths.split(" "));

test("an archive, built from the image's sources, has the notices of all that is bundled", async () => {
  const checkout = tempDir();
  const sources = copied(/^COPY (?!--from)(.*) \S+$/gm);
  expect(read(ROOT, ".dockerignore").split("\n")).toEqual(expect.arrayContaining(sources.map((path) => `!${path}`)));
  for (const path of [...sources, "scripts/release", "scripts/setup", "scripts/lib", "scripts/deploy"])
    cpSync(join(ROOT, path), join(checkout, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(checkout, "node_modules"));
  const platform = `${process.platform}-${process.arch}`;
  const name = `errand-${manifest.version}-${platform}`;
  await $`scripts/release ${platform} && tar -xzf dist/release/${name}.tar.gz`.cwd(checkout).quiet();

  const unpacked = join(checkout, name);
  expect(await $`${unpacked}/errand --version`.text()).toContain(manifest.version);
  const inImage = copied(/^COPY --from=build (.*) \S+$/gm).map((path) => basename(path));
  expect(inImage.sort()).toEqual(["LICENSE", "THIRD-PARTY-NOTICES.txt", "errand"]);
  expect(readdirSync(unpacked)).toEqual(expect.arrayContaining(inImage));

  const notices = read(unpacked, "THIRD-PARTY-NOTICES.txt");
  const named = [...notices.matchAll(/^===== (\S+ [\d.]+)/gm)].map(([, title]) => title);
  // Among them are the console's Preact, and packages that only a thread or the sandbox loads.
  const direct = Object.entries(manifest.dependencies).map((entry) => entry.join(" "));
  expect(named).toEqual(expect.arrayContaining([...direct, `Bun ${Bun.version}`]));
  expect(named.filter((title) => /^(react|typescript|openai) /.test(title))).toEqual([]);
  for (const licence of ["preact/LICENSE", "pako/LICENSE", "pdfjs-dist/cmaps/LICENSE"])
    expect(notices).toContain(read(ROOT, "node_modules", licence).trim());
  expect(notices).toContain("JavaScriptCore");
}, 180_000);
