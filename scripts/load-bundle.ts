// Loads the `*.bundle.ts` module that is named, and prints its default export with the files that went into it.
import { resolve } from "node:path";

/** Absolute paths. A build needs `metafile` for this. */
export function bundledFiles({ metafile }: Bun.BuildOutput): string[] {
  const inputs = Object.values(metafile?.outputs ?? {}).flatMap((output) => Object.keys(output.inputs));
  return inputs.map((path) => resolve(path));
}

if (import.meta.main) {
  const files: string[] = [];
  const { build } = Bun;
  Bun.build = async (config) => {
    const output = await build({ ...config, metafile: true });
    files.push(...bundledFiles(output));
    return output;
  };
  const { default: value } = await import(process.argv[2] as string);
  await Bun.write(Bun.stdout, JSON.stringify({ value, files }));
}
