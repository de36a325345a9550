import { bundle, bundleScript } from "../../thread.ts";

const guestSource = await bundleScript(`${import.meta.dir}/guest.ts`);

export default `const GUEST = ${JSON.stringify(guestSource)};\n${await bundle(`${import.meta.dir}/sandbox-process.ts`)}`;
