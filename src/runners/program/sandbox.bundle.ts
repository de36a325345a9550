import { bundle, bundleScript } from "../../thread.ts";

const [guest, watchdog, main] = await Promise.all([
  bundleScript(`${import.meta.dir}/guest.ts`),
  bundle(`${import.meta.dir}/watchdog.ts`),
  bundle(`${import.meta.dir}/sandbox-process.ts`),
]);

export default `const GUEST = ${JSON.stringify(guest)}, WATCHDOG = ${JSON.stringify(watchdog)};\n${main}`;
