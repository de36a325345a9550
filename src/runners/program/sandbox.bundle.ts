import { bundleWorker } from "../../thread.ts";

const guest = await Bun.build({ entrypoints: [`${import.meta.dir}/guest.ts`], format: "iife" });
const guestSource = `"use strict";${await (guest.outputs[0] as Blob).text()}`;

export default `const GUEST = ${JSON.stringify(guestSource)};\n${await bundleWorker(`${import.meta.dir}/sandbox-process.ts`)}`;
