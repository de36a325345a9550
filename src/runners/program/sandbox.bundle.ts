import { bundle } from "../../thread.ts";

const guestSource = `"use strict";${await bundle(`${import.meta.dir}/guest.ts`, { format: "iife" })}`;

export default `const GUEST = ${JSON.stringify(guestSource)};\n${await bundle(`${import.meta.dir}/sandbox-process.ts`)}`;
