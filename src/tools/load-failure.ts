import { ErrandError } from "../core/error.ts";

/** The fields of a failed `import()`'s error that say where it failed. */
export interface LoadFailure {
  message?: string;
  stack?: string;
  position?: { file: string; line: number } | null;
  errors?: LoadFailure[];
}

/** The first `file:line` of a stack that is outside the binary. */
export function sourceLocation(stack = ""): string | undefined {
  return /^\s+at (?:.*\()?(\/(?!\$bunfs).*?:\d+):\d+\)?$/m.exec(stack)?.[1];
}

/** Says which file and line of the operator's code did not load. */
export function loadError(setting: string, file: string, thrown: LoadFailure): ErrandError {
  const { message = String(thrown), position, stack } = thrown.errors?.[0] ?? thrown;
  const place =
    position?.file && position.line > 0 ? `${position.file}:${position.line}` : (sourceLocation(stack) ?? file);
  return new ErrandError("invalid", `${setting}: ${place} does not load: ${message}`);
}
