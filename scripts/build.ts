import { join } from "node:path";

const root = join(import.meta.dir, "..");

/**
 * A `*.bundle.ts` module bundles code for a browser when it is loaded; the binary gets its default export ready made.
 * A macro would do the same, but Bun refuses to run those in an installed package.
 */
const inlineBundles: Bun.BunPlugin = {
  name: "inline bundles",
  setup(builder): void {
    builder.onLoad({ filter: /\/src\/.*\.bundle\.ts$/ }, ({ path }) => {
      // In a process of its own, because one bundler run cannot wait for another.
      const print = "await Bun.write(Bun.stdout, JSON.stringify((await import(process.argv[1])).default))";
      const { stdout, success } = Bun.spawnSync([process.execPath, "--eval", print, path], { stderr: "inherit" });
      if (!success) throw new Error(`${path} could not be bundled`);
      return { contents: `export default ${stdout}`, loader: "js" };
    });
  },
};

/** Compiles the one binary, for this machine unless a target is given. */
async function build(outfile: string, target?: Bun.Build.CompileTarget): Promise<void> {
  await Bun.build({
    entrypoints: [join(root, "src/main.ts")],
    format: "esm",
    plugins: [inlineBundles],
    splitting: true,
    bytecode: true,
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
}

const [outfile = join(root, "dist/errand"), target] = process.argv.slice(2);
await build(outfile, target as Bun.Build.CompileTarget | undefined);
