import type { CDPSession, Protocol } from "puppeteer-core";
import type { HttpAuth } from "./http-auth.ts";

export type PausedRequest = Protocol.Fetch.RequestPausedEvent;

interface DocumentHandler {
  stage: Protocol.Fetch.RequestStage;
  /** Gives nothing to let the request go on. */
  handle(request: PausedRequest): Promise<unknown> | undefined;
}

const REMEMBERED_CHALLENGES = 100;

/** The one user of a session's Fetch domain, which keeps a single list of patterns. With none, no request is paused. */
export class Interceptor {
  readonly #cdp: CDPSession;
  readonly #auth: HttpAuth;
  readonly #answered = new Set<string>();
  #documents?: DocumentHandler;
  #patterns = "[]";

  constructor(cdp: CDPSession, auth: HttpAuth, onError: (error: unknown) => void) {
    this.#cdp = cdp;
    this.#auth = auth;
    cdp.on("Fetch.requestPaused", (request) => {
      const stage = (request.responseStatusCode ?? request.responseErrorReason) ? "Response" : "Request";
      const handler =
        request.resourceType === "Document" && this.#documents?.stage === stage ? this.#documents : undefined;
      (handler?.handle(request) ?? cdp.send("Fetch.continueRequest", { requestId: request.requestId })).catch(onError);
    });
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

  /** Tells Chromium what to pause, if that has changed. */
  async update(): Promise<void> {
    const patterns: Protocol.Fetch.RequestPattern[] = this.#auth.urlPatterns.map((urlPattern) => ({ urlPattern }));
    if (this.#documents) patterns.push({ resourceType: "Document", requestStage: this.#documents.stage });
    if (JSON.stringify(patterns) === this.#patterns) return;
    this.#patterns = JSON.stringify(patterns);
    if (patterns.length === 0) await this.#cdp.send("Fetch.disable");
    else await this.#cdp.send("Fetch.enable", { patterns, handleAuthRequests: true });
  }
}
