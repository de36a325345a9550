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

const stacks: AsyncDisposableStack[] = [];

/** A stack that is also unwound if the run is interrupted, so that no daemon or browser is left behind. */
export function newStack(): AsyncDisposableStack {
  const stack = new AsyncDisposableStack();
  stacks.push(stack);
  return stack;
}

export async function unwindAll(): Promise<void> {
  await Promise.allSettled(stacks.map((stack) => stack.disposeAsync()));
}

export function scratchDir(stack: AsyncDisposableStack): string {
  const dir = mkdtempSync(join(tmpdir(), "bench-"));
  stack.defer(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}
