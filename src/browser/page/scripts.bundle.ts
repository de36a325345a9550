import { bundleScript } from "../../thread.ts";

export default {
  injected: await bundleScript(`${import.meta.dir}/injected.ts`),
  tracker: await bundleScript(`${import.meta.dir}/tracker/hooks.ts`),
  worker: await bundleScript(`${import.meta.dir}/tracker/worker.ts`),
};
