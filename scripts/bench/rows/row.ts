import type { Contender, Driver } from "../contenders/contender.ts";
import type { Entrant } from "../race.ts";
import type { Scene } from "../scene.ts";

/** `times` is against the best right peer, or the best whose name holds `against`; `fewerTokens` against the leanest. */
export type Goal =
  | { times: number; against?: string }
  | { fewerTokens: number }
  | { atMost: number }
  | { behindAtMost: number }
  | { nearFloor: number };

export interface Row {
  id: string;
  title: string;
  /** More is better for a rate, and less for the rest. */
  unit: "ms" | "tokens" | "MB" | "tasks/s" | "requests/s";
  goals: Goal[];
  warmUps: number;
  rounds: number;
  enter(scene: Scene): Promise<Entrant[]>;
}

/** Starts each contender, and has `prepare` give what is measured of it. */
export async function entrantsOf(
  { stack }: Scene,
  contenders: Contender[],
  prepare: (driver: Driver) => Entrant["measure"],
): Promise<Entrant[]> {
  const entrants: Entrant[] = [];
  for (const { name, start } of contenders) entrants.push({ name, measure: prepare(await start(stack)) });
  return entrants;
}
