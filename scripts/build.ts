import { join } from "node:path";

const root = join(import.meta.dir, "..");

/** Compiles the one binary, for this machine unless a target is given. */
export async function build(outfile: string, target?: Bun.Build.CompileTarget): Promise<void> {
  await Bun.build({
    entrypoints: [join(root, "src/main.ts")],
    format: "esm",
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

if (import.meta.main) await build(join(root, "dist/errand"));
