import { bundle } from "../../thread.ts";

const pageScript = (entry: string): Promise<string> =>
  bundle(`${import.meta.dir}/${entry}`, { format: "iife", minify: true, banner: '"use strict";' });

/** The injected script and the relay run in isolated worlds of each frame, the tracker and the hooks in the page's own. */
export default {
  injected: await pageScript("injected.ts"),
  tracker: await pageScript("tracker/hooks.ts"),
  signalHooks: await pageScript("signals/hooks.ts"),
  signalRelay: await pageScript("signals/relay.ts"),
};
