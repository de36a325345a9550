import { invalid } from "./error.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@-]{0,63}$/u;

/** Gives the name back if it can name a profile. `field` is where a request held it. */
export function checkProfileName(name: string, field?: string): string {
  if (NAME.test(name)) return name;
  const rule = "up to 64 letters, digits and . _ @ -, starting with a letter or digit";
  throw invalid(`${JSON.stringify(name.slice(0, 80))} cannot name a profile: use ${rule}.`, field);
}
