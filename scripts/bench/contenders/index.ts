import type { Scene } from "../scene.ts";
import { agentBrowser } from "./agent-browser.ts";
import type { Contender } from "./contender.ts";
import { devtools } from "./devtools.ts";
import { errand } from "./errand.ts";
import { playwright } from "./playwright.ts";

export function peersOf({ options }: Scene): Contender[] {
  return options.alone ? [] : [agentBrowser, playwright, devtools];
}

export function contendersOf(scene: Scene): Contender[] {
  return [errand, ...peersOf(scene)];
}
