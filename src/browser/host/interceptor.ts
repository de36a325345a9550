import type { CDPSession, Protocol } from "puppeteer-core";
import type { HttpAuth } from "./http-auth.ts";

export type PausedRequest = Protocol.Fetch.RequestPausedEvent;

interface DocumentHandler {
  stage: Protocol.Fetch.RequestStage;
  /** Gives nothing to let the request go on. */
  handle(request: PausedRequest): Promise<unknown> | undefined;
}

/** Says whether a request may be sent. */
export type RequestFilter = (url: string) => Promise<boolean>;

const REMEMBERED_CHALLENGES = 100;

/** The one user of a session's Fetch domain, which keeps a single list of patterns. With none, no request is paused. */
export class Interceptor {
  readonly #cdp: CDPSession;
  readonly #auth: HttpAuth;
  readonly #answered = new Set<string>();
  #documents?: DocumentHandler;
  #patterns = "[]";

  constructor(
    cdp: CDPSession,
    auth: HttpAuth,
    onError: (error: unknown) => void,
    private readonly filter?: RequestFilter,
  ) {
    this.#cdp = cdp;
    this.#auth = auth;
    const handle = async (request: PausedRequest): Promise<unknown> => {
      const { requestId } = request;
      const stage = (request.responseStatusCode ?? request.responseErrorReason) ? "Response" : "Request";
      if (stage === "Request" && filter && !(await filter(request.request.url)))
        return await cdp.send("Fetch.failRequest", { requestId, errorReason: "AccessDenied" });
      const handler =
        request.resourceType === "Document" && this.#documents?.stage === stage ? this.#documents : undefined;
      return await (handler?.handle(request) ?? cdp.send("Fetch.continueRequest", { requestId }));
    };
    cdp.on("Fetch.requestPaused", (request) => void handle(request).catch(onError));
    cdp.on("Fetch.authRequired", (challenge) => {
      const { requestId, authChallenge } = challenge;
      const key = `${requestId} ${authChallenge.origin}`;
      const answer = auth.answer(challenge, this.#answered.has(key));
      if (this.#answered.size >= REMEMBERED_CHALLENGES) this.#answered.clear();
      this.#answered.add(key);
      answer
        .then((authChallengeResponse) => cdp.send("Fetch.continueWithAuth", { requestId, authChallengeResponse }))
        .catch(onError);
    });
  }

  /** Hands the requests for documents to this handler from now on, or to none. */
  handleDocuments(handler: DocumentHandler | undefined): Promise<void> {
    this.#documents = handler;
    return this.update();
  }

  /** A document keeps the way to the network that it began with, until its session's interception changes. */
  async reconnect(): Promise<void> {
    this.#patterns = "";
    await Promise.all([this.#cdp.send("Fetch.enable", { patterns: [] }), this.update()]);
  }

  /** Tells Chromium what to pause, if that has changed. */
  async update(): Promise<void> {
    const patterns: Protocol.Fetch.RequestPattern[] = this.#auth.urlPatterns.map((urlPattern) => ({ urlPattern }));
    if (this.filter) patterns.push({ urlPattern: "http*" });
    if (this.#documents) patterns.push({ resourceType: "Document", requestStage: this.#documents.stage });
    if (JSON.stringify(patterns) === this.#patterns) return;
    this.#patterns = JSON.stringify(patterns);
    if (patterns.length === 0) await this.#cdp.send("Fetch.disable");
    else await this.#cdp.send("Fetch.enable", { patterns, handleAuthRequests: true });
  }
}
