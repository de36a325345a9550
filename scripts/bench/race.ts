import { interrupted } from "./scene.ts";

const LEAST_ROUNDS = 3;

/** The name of the entrant that shows what the browser and the site take by themselves. It is no peer. */
export const FLOOR = "Bare CDP";

export interface Sample {
  value: number;
  /** Of the text that a model would be given. */
  tokens?: number;
  note?: string;
}

export interface Entrant {
  name: string;
  /** Does the work once, and throws if the result is wrong or stale. */
  measure(): Promise<Sample>;
}

export interface Standing {
  name: string;
  ours: boolean;
  samples: Sample[];
  faults: string[];
}

interface Schedule {
  warmUps: number;
  rounds: number;
  thinkMs: number;
  /** After this, no further round begins once there are enough for a median. */
  budgetMs?: number;
}

/** One entrant works at a time, after the same pause, and the order moves on by one in each round. */
export async function race(entrants: Entrant[], schedule: Schedule): Promise<Standing[]> {
  const { warmUps, rounds, thinkMs, budgetMs = Number.POSITIVE_INFINITY } = schedule;
  const deadline = performance.now() + budgetMs;
  const standings = entrants.map(({ name }): Standing => {
    return { name, ours: name.startsWith("Errand"), samples: [], faults: [] };
  });
  const order = entrants.map((entrant, index) => ({ entrant, standing: standings[index] as Standing }));
  for (let round = -warmUps; round < rounds; round++) {
    if (round >= LEAST_ROUNDS && performance.now() > deadline) break;
    for (const { entrant, standing } of order) {
      await Bun.sleep(thinkMs);
      interrupted.throwIfAborted();
      try {
        const sample = await entrant.measure();
        if (round >= 0) standing.samples.push(sample);
      } catch (error) {
        // A peer is forgiven its warm-up.
        if (round >= 0 || standing.ours) standing.faults.push(String(error));
      }
    }
    order.push(...order.splice(0, 1));
  }
  return standings;
}
