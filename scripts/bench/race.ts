import { interrupted } from "./scene.ts";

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
}

/** One entrant works at a time, after the same pause, and the order moves on by one in each round. */
export async function race(entrants: Entrant[], { warmUps, rounds, thinkMs }: Schedule): Promise<Standing[]> {
  const standings = entrants.map(({ name }): Standing => {
    return { name, ours: name.startsWith("Errand"), samples: [], faults: [] };
  });
  const order = entrants.map((entrant, index) => ({ entrant, standing: standings[index] as Standing }));
  for (let round = -warmUps; round < rounds; round++) {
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
