async function bundle(entry: string): Promise<string> {
  const { outputs } = await Bun.build({
    entrypoints: [`${import.meta.dir}/${entry}`],
    format: "iife",
    minify: true,
    banner: '"use strict";',
  });
  return (outputs[0] as Blob).text();
}

/** The injected script and the relay run in isolated worlds of each frame, the tracker and the hooks in the page's own. */
export default {
  injected: await bundle("injected.ts"),
  tracker: await bundle("tracker/hooks.ts"),
  signalHooks: await bundle("signals/hooks.ts"),
  signalRelay: await bundle("signals/relay.ts"),
};
