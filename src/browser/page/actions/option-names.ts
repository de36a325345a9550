import { normalizeName } from "../dom.ts";

const LISTED = 20;

export function listed(names: string[]): string {
  const more = names.length > LISTED ? `, and ${names.length - LISTED} more` : "";
  return (
    names
      .slice(0, LISTED)
      .map((name) => JSON.stringify(name))
      .join(", ") + more
  );
}

/** Whether an option is the wanted text and an explanation of it, such as "USD - US Dollar". */
export function beginsWith(option: string, wanted: string): boolean {
  const [name, start] = [normalizeName(option), normalizeName(wanted)];
  return name.startsWith(start) && /^[^\p{L}\p{N}]{0,3} [(–—-]/u.test(name.slice(start.length));
}
