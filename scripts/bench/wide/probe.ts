import { figure, median, memoryMB, quantile, treeMemoryMB } from "../measure.ts";
import type { Scene } from "../scene.ts";
import { Server } from "../server.ts";

export type Finding = [work: string, figure: string];

/** Measures Errand alone. A wrong result is thrown. */
export interface Probe {
  id: string;
  run(scene: Scene): AsyncIterable<Finding>;
}

export const ms = (value: number): string => `${figure(value)} ms`;
export const megabytes = (value: number): string => `${figure(value)} MB`;
export const spread = (values: number[]): string => `${ms(median(values))}, p95 ${ms(quantile(values, 0.95))}`;

/** After a warm-up, repeats a measurement that gives milliseconds, and describes the results. */
export async function repeat({ options }: Scene, rounds: number, measure: () => Promise<number>): Promise<string> {
  const count = options.rounds ?? rounds;
  const warmUps = options.warmUps ?? Math.ceil(count / 5);
  return spread((await Array.fromAsync({ length: warmUps + count }, measure)).slice(warmUps));
}

/** An input comes in two sizes, ten times apart, to show how its cost grows. */
export const tenthAndWhole = (size: number): number[] => [...new Set([Math.ceil(size / 10), size])];

/** A server whose Chromium is already up. */
export async function warmServer({ stack, site }: Scene): Promise<Server> {
  const server = await Server.start(stack);
  await server.run(`open ${site.url("/login")}`);
  return server;
}

/** The most that the memory of the server, and of it with Chromium, rose during the work. */
export async function withPeaks(pid: number, work: () => Promise<string>): Promise<string> {
  const read = (): [number, number] => [memoryMB(pid), treeMemoryMB(pid)];
  const readings = [read()];
  const timer = setInterval(() => readings.push(read()), 100);
  const result = await work().finally(() => clearInterval(timer));
  const rise = (side: 0 | 1): string =>
    megabytes(Math.max(...readings.map((each) => each[side])) - (readings[0]?.[side] ?? 0));
  return `${result}; memory rose by ${rise(0)} at most, or ${rise(1)} with Chromium`;
}
