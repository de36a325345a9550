import { unescape as unescapeUrl } from "node:querystring";
import type { Protocol } from "puppeteer-core";
import { messageOf } from "../../core/error.ts";
import type { HttpLogin } from "../../core/secrets.ts";
import { HIDDEN_PASSWORD } from "../../core/url-passwords.ts";

/** One context's answers to HTTP Basic and Digest challenges. */
export class HttpAuth {
  logins: readonly HttpLogin[] = [];

  constructor(private readonly notice: (text: string) => void) {}

  /** Wider than the logins' origins, which `answer` checks. */
  get urlPatterns(): string[] {
    return [...new Set(this.logins.flatMap(({ hosts }) => hosts))].map((host) => `*://*${host}*`);
  }

  async answer(
    { authChallenge }: Protocol.Fetch.AuthRequiredEvent,
    again: boolean,
  ): Promise<Protocol.Fetch.AuthChallengeResponse> {
    const { origin, source, scheme } = authChallenge;
    const login =
      source === "Server" && /^(basic|digest)$/i.test(scheme) && this.logins.find(({ isFor }) => isFor(origin));
    if (!login) return { response: "CancelAuth" };
    // More tries could lock the account.
    if (again) this.notice(`${origin} refused the user name and password of ${login.label}.`);
    const password = again ? undefined : await login.password().catch((error) => void this.notice(messageOf(error)));
    if (password === undefined) return { response: "CancelAuth" };
    return { response: "ProvideCredentials", username: login.username, password };
  }
}

export function loginIn({ username, password, hostname, origin }: URL): HttpLogin | undefined {
  if (!(username || password) || password === HIDDEN_PASSWORD) return undefined;
  const decoded = { username: unescapeUrl(username), password: async () => unescapeUrl(password) };
  return { ...decoded, label: "the URL", hosts: [hostname], isFor: (asking) => asking === origin };
}
