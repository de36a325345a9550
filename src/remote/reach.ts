import type { NetworkPolicy } from "../core/policy.ts";
import type { Egress } from "../net/egress.ts";
import type { ServerConfig, WebServer } from "./config.ts";
import { directHop, type Fetch, isSameHost, originFetch } from "./origin-fetch.ts";

/** What may be reached on a remote's word. The operator vouches for the address in the file, and for nothing else. */
export class Reach {
  constructor(
    private readonly egress: Egress,
    private readonly operatorPolicy: NetworkPolicy,
  ) {}

  /** For the card and the endpoints. Cards often name another port or spelling of their own host. */
  protocol(server: WebServer): Fetch {
    return originFetch(server, (url, init) =>
      isSameHost(url, server.url) ? directHop(url, init) : this.egress.fetch(url, init, this.operatorPolicy),
    );
  }

  /** For the files that a reply links to, under the policy of the task that will hold them. */
  files(server: ServerConfig, policy: NetworkPolicy): Fetch {
    if (server.type === "stdio") return (url, init) => this.egress.fetch(url, { signal: init?.signal }, policy);
    return originFetch(server, (url, init) => this.egress.fetch(url, init, policy));
  }
}
