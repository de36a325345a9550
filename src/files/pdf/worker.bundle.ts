import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundle } from "../../thread.ts";

const dir = join(dirname(Bun.resolveSync("pdfjs-dist/package.json", import.meta.dir)), "cmaps");
const cmaps = Object.fromEntries(readdirSync(dir).map((name) => [name, readFileSync(join(dir, name), "base64")]));

export default `${await bundle(`${import.meta.dir}/worker.ts`)}\nvar CMAPS = ${JSON.stringify(cmaps)};`;
