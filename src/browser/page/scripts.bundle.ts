async function bundle(entry: string): Promise<string> {
  const { outputs } = await Bun.build({
    entrypoints: [`${import.meta.dir}/${entry}`],
    format: "iife",
    minify: true,
    banner: '"use strict";',
  });
  return (outputs[0] as Blob).text();
}

/** The injected script runs in an isolated world of each frame, the tracker in the page's own. */
export default { injected: await bundle("injected.ts"), tracker: await bundle("tracker/hooks.ts") };
