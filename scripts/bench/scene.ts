import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Site } from "./site.ts";

export interface Options {
  rows?: string;
  rounds?: number;
  warmUps?: number;
  alone?: boolean;
  think: number;
  scale: number;
  article: string;
}

/** What a row runs in. Whatever it starts goes on the stack, and ends with the row. */
export interface Scene {
  options: Options;
  site: Site;
  stack: AsyncDisposableStack;
}

export function scaled({ options }: Scene, size: number): number {
  return Math.ceil(size * options.scale);
}

const interruption = new AbortController();
export const interrupted = interruption.signal;

/** The step under way ends, and then each stack unwinds in turn, so that no daemon or browser is left behind. */
export function interrupt(): void {
  console.error("Stopping after this step");
  interruption.abort();
}

export function scratchDir(stack: AsyncDisposableStack): string {
  const dir = mkdtempSync(join(tmpdir(), "bench-"));
  stack.defer(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}
