import type { BrowserTurn } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import { proxyFor } from "../../core/grants.ts";
import type { NetworkPolicy } from "../../core/policy.ts";
import type { HttpLogin } from "../../core/secrets.ts";
import type { ContextProxy } from "../../net/proxy.ts";
import type { Settings } from "../../settings.ts";
import type { Size } from "../page/viewport.ts";
import { ON_ANOTHER_MACHINE } from "./attach.ts";
import { browserOptionsOf } from "./emulation.ts";
import type { PageSetup } from "./page-setup.ts";

interface Configurable {
  proxy: ContextProxy;
  setup: PageSetup;
  isRemote: boolean;
}

/** What a session's pages run under. It comes from the latest turn, and holds between turns too. */
export class SessionConfig {
  /** From `browser.resize`. It outlasts parking. */
  viewport?: Size;
  #latest: Pick<BrowserTurn, "policy" | "options" | "secrets" | "unnamed">;
  #owner = "";
  /** From addresses that were opened, by origin. They are never saved. */
  readonly #urlLogins = new Map<string, HttpLogin>();

  constructor(policy: NetworkPolicy) {
    this.#latest = { policy };
  }

  get unnamed(): boolean {
    return Boolean(this.#latest.unnamed);
  }

  update({ policy, options, secrets, unnamed, workspace }: BrowserTurn): void {
    this.#latest = { policy, options, secrets, unnamed };
    this.#owner = workspace.owner;
  }

  addLogin(origin: string, login: HttpLogin): void {
    this.#urlLogins.set(origin, login);
  }

  mask(text: string): string {
    return this.#latest.secrets?.mask(text) ?? text;
  }

  /** Once, before a browser context's first page. */
  async applyOptions({ proxy, setup, isRemote }: Configurable, settings: Settings): Promise<void> {
    const options = browserOptionsOf(settings, this.#latest.options);
    if (options.proxy && isRemote) throw new ErrandError("unsupported", `No proxy can be used: ${ON_ANOTHER_MACHINE}`);
    if (options.proxy) proxy.via = proxyFor(settings, options.proxy, this.#owner);
    await setup.setOptions({ ...options, viewport: this.viewport ?? options.viewport });
  }

  /** What may change from turn to turn. */
  applyAccess({ proxy, setup }: Configurable): Promise<void> {
    proxy.setPolicy(this.#latest.policy);
    return setup.setLogins([...this.#urlLogins.values(), ...(this.#latest.secrets?.httpLogins ?? [])]);
  }
}
