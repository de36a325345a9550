import { dirname, join } from "node:path";
import { bundledFiles } from "./load-bundle.ts";
import { NOTICES_FILE, noticesOf } from "./notices.ts";

const root = join(import.meta.dir, "..");
const inlinedFiles: string[] = [];

/**
 * A `*.bundle.ts` module bundles code for a browser when it is loaded; the binary gets its default export ready made.
 * A macro would do the same, but Bun refuses to run those in an installed package.
 */
const inlineBundles: Bun.BunPlugin = {
  name: "inline bundles",
  setup(builder): void {
    builder.onLoad({ filter: /\/src\/.*\.bundle\.ts$/ }, ({ path }) => {
      // In a process of its own, because one bundler run cannot wait for another.
      const command = [process.execPath, join(import.meta.dir, "load-bundle.ts"), path];
      const { stdout, success } = Bun.spawnSync(command, { stderr: "inherit" });
      if (!success) throw new Error(`${path} could not be bundled`);
      const { value, files } = JSON.parse(stdout.toString());
      inlinedFiles.push(...files);
      return { contents: `export default ${JSON.stringify(value)}`, loader: "js" };
    });
  },
};

/** Compiles the one binary, for this machine unless a target is given, and writes its notices beside it. */
async function build(outfile: string, target?: Bun.Build.CompileTarget): Promise<void> {
  const output = await Bun.build({
    entrypoints: [join(root, "src/main.ts")],
    format: "esm",
    plugins: [inlineBundles],
    splitting: true,
    bytecode: true,
    metafile: true,
    // Renaming would break libraries that tell errors apart by class name.
    minify: { syntax: true, whitespace: true },
    compile: {
      outfile,
      ...(target && { target }),
      // The binary must not read the .env, or run the bunfig preload, of whatever folder it is started in.
      autoloadDotenv: false,
      autoloadBunfig: false,
      autoloadPackageJson: true,
    },
  });
  await Bun.write(join(dirname(outfile), NOTICES_FILE), noticesOf([...bundledFiles(output), ...inlinedFiles]));
}

const [outfile = join(root, "dist/errand"), target] = process.argv.slice(2);
await build(outfile, target as Bun.Build.CompileTarget | undefined);
