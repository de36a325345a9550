import type { NetworkPolicy } from "../core/policy.ts";
import type { Egress } from "../net/egress.ts";
import type { ServerConfig, WebServer } from "./config.ts";
import { directRequest, type Fetch, isSameHost, originFetch } from "./origin-fetch.ts";

/** Which addresses a remote may send Errand to. Only the address in the operator's file is trusted. */
export class RemoteAccess {
  constructor(
    private readonly egress: Egress,
    private readonly operatorPolicy: NetworkPolicy,
  ) {}

  /** For the card and the endpoints. Cards often name another port or spelling of their own host. */
  protocolFetch(server: WebServer): Fetch {
    return originFetch(server, (url, init) =>
      isSameHost(url, server.url) ? directRequest(url, init) : this.egress.fetch(url, init, this.operatorPolicy),
    );
  }

  /** For the files that a reply links to, under the policy of the task that will hold them. */
  fileFetch(server: ServerConfig, policy: NetworkPolicy): Fetch {
    if (server.type === "stdio") return (url, init) => this.egress.fetch(url, { signal: init?.signal }, policy);
    return originFetch(server, (url, init) => this.egress.fetch(url, init, policy));
  }
}
