import { figure, median, quantile } from "../measure.ts";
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
