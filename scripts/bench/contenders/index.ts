import type { Scene } from "../scene.ts";
import { agentBrowser } from "./agent-browser.ts";
import type { Contender } from "./contender.ts";
import { devtools } from "./devtools.ts";
import { errand } from "./errand.ts";
import { playwright } from "./playwright.ts";

export function peersOf({ options }: Scene, ...more: Contender[]): Contender[] {
  return options.alone ? [] : [agentBrowser(), ...more, playwright, devtools];
}

export function contendersOf(scene: Scene, ...more: Contender[]): Contender[] {
  return [errand, ...peersOf(scene, ...more)];
}
