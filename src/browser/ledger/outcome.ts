// Decides whether an action worked, as a pure function of the ledger.
import type { PageEvent } from "../../core/page.ts";
import type { Write } from "../../core/receipt.ts";
import type { PageMessage } from "../page/message-style.ts";
import { type Action, type Entry, isOpen, seen } from "./entries.ts";
import { jobOf } from "./jobs.ts";
import {
  confirmation,
  droppedInput,
  messagesOf,
  type Objection,
  objectionAfterWrite,
  objectionWithoutWrite,
  openedView,
  openQuestion,
  quote,
  submits,
} from "./messages.ts";
import { hasFailed, isAccepted, isExplicit, isIncidental, isSearch, isWrite, type Judged, rolesOf } from "./roles.ts";
import { needsToken } from "./rules.ts";
import { SIGN_IN_WORDS, SIGN_OUT_WORDS, SIGNED_OUT } from "./words.ts";

const SIGN_IN_AGAIN = "nothing, and shows the sign-in form again.";
const REPORTED_FAILED_READS = 3;
/** After these errors the site may have had the request. */
const NO_ANSWER = /EMPTY_RESPONSE|CONNECTION_(CLOSED|RESET|ABORTED)|TIMED_OUT|HTTP2|NETWORK_CHANGED/;
const LOST = {
  aborted: "it was given up before the answer came",
  left: "the page was left before the answer came",
  followed: "the page was left before the answer came",
  closed: "the connection closed before the answer came",
};

export interface Finding {
  /** Stays the same when the outcome is computed again, so that the finding is reported only once. */
  key: string;
  event: PageEvent;
  /** The finding is uncertain, and a passing `expect` would cancel it. */
  doubt?: boolean;
}

export interface Verdict extends Pick<Write, "outcome" | "message" | "signsIn"> {
  entry: Entry;
}

export interface Outcome {
  findings: Finding[];
  /** One for each write. */
  verdicts: Verdict[];
  warnings: string[];
}

type Judgement = Pick<Verdict, "outcome" | "message"> & Partial<Omit<Finding, "key">>;

function unknown({ method, url }: Entry, reason: string, more?: { doubt?: boolean; fatal?: boolean }): Judgement {
  return {
    outcome: "unknown",
    doubt: more?.doubt,
    event: { type: "outcome-unknown", method, url, reason, fatal: more?.fatal },
  };
}

function signsIn(entry: Entry, action: Action): boolean {
  return (
    Boolean(action.onSignIn) &&
    (entry.kind === "page" || entry.carried.length > 0 || action.inputs.some(({ password }) => password))
  );
}

/** A sign-in page is expected after signing out, and sometimes after signing up or changing a password. */
function mayLeadToSignIn({ url, carried }: Entry, action: Action): boolean {
  const signsOut = SIGN_OUT_WORDS.test(`${action.summary()} ${url}`);
  return Boolean(action.onSignIn) || signsOut || carried.some(({ password }) => password);
}

function endsOnSignIn(action: Action): boolean {
  return Boolean(seen(action, "showsSignIn")) && !confirmation(action) && action.kind !== "passive";
}

function leadsToSignIn(entry: Entry, action: Action): boolean {
  const { kind, status, redirectedTo, reply } = entry;
  if (mayLeadToSignIn(entry, action)) return false;
  if (kind === "page" || kind === "frame") return endsOnSignIn(action);
  const path = URL.parse(redirectedTo ?? "")?.pathname ?? "";
  return (
    status === 401 ||
    reply?.says === "sign-in" ||
    SIGN_IN_WORDS.test(path) ||
    (hasFailed(entry) && SIGNED_OUT.test(reply?.message ?? ""))
  );
}

function judgeUnanswered(entry: Entry, action: Action): Judgement {
  const { lost, expiredAfter, kind, carried, keepalive } = entry;
  const saves = carried.length > 0 && action.kind === "commit";
  if (expiredAfter !== undefined)
    return unknown(entry, `no answer came within ${expiredAfter} s (ERRAND_WRITE_TIMEOUT_SECS)`);
  // If the page followed a link, it was not waiting for this request, so losing it does not fail the step.
  const isHarmless =
    !saves && kind !== "page" && (lost === "followed" || (lost === "left" && (keepalive || kind === "socket")));
  if (lost) return unknown(entry, LOST[lost], { doubt: true, fatal: isHarmless ? false : undefined });
  if (kind !== "socket") return { outcome: "unknown" };
  if (confirmation(action)) return { outcome: "accepted" };
  return saves && action.waited
    ? unknown(entry, "no reply came on the socket", { doubt: true })
    : { outcome: "unknown" };
}

/** Judges a request by its response alone. `said` is the error that the page shows, if any. */
function judgeAnswer(entry: Entry, action: Action, said: string | undefined): Judgement {
  const { method, url, status = 0, error, reply, kind, retryAfterSecs } = entry;
  const message = said || reply?.message;
  if (leadsToSignIn(entry, action) && !isOpen(entry)) {
    // The session may have ended between a write and the page that the site then sent the browser to.
    const next = URL.parse(entry.firstRedirect ?? "");
    if (next && isWrite(entry) && !SIGN_IN_WORDS.test(next.pathname + next.search))
      return unknown(entry, "the site had signed Errand out by the time of the page that followed");
    return { outcome: "refused", message, event: { type: "signed-out", method, url, message } };
  }
  if (error && (NO_ANSWER.test(error) || (status > 0 && status < 400))) return unknown(entry, error);
  if (status >= 400 || error) {
    const reason = status >= 400 ? `HTTP ${status}` : (error as string);
    const event: PageEvent =
      kind === "page" && status
        ? { type: "http-error", url, status, message, retryAfterSecs }
        : { type: "request-failed", method, url, reason, write: true, message, retryAfterSecs };
    // A server may fail after it has saved, and a gateway does not know what the server behind it did.
    return { outcome: status >= 500 && status !== 501 && status !== 503 ? "unknown" : "refused", message, event };
  }
  if (reply?.says === "no" && action.ledTo && endsOnSignIn(action) && !action.onSignIn)
    return { outcome: "refused", event: { type: "signed-out", method, url } };
  if (reply?.says === "no") return { outcome: "refused", message, event: { type: "refused", method, url, message } };
  if (entry.answeredAt === undefined || entry.lost) return judgeUnanswered(entry, action);
  if (reply?.says === "partly")
    return { ...unknown(entry, `the site answered ${JSON.stringify(message)}`, { doubt: true }), message };
  if (entry.fromWorker && status === 202)
    return action.closed
      ? unknown(entry, "a service worker has kept it, and has not sent it on")
      : { outcome: "unknown" };
  return { outcome: "accepted", message: reply?.message };
}

/** If nothing marks a request as the work, it may be incidental, so its failure is only a doubt. */
function judge(entry: Entry, action: Action, said: string | undefined): Judgement {
  const judgement = judgeAnswer(entry, action, said);
  const isUnlikely = isWrite(entry) && !isExplicit(entry) && (!entry.sameSite || isIncidental(entry));
  return isUnlikely && judgement.event && !said ? { ...judgement, doubt: true } : judgement;
}

function objectionEvent({ text, field }: Objection, action: Action, sent: boolean): PageEvent {
  if (SIGNED_OUT.test(text) && !action.onSignIn) return { type: "signed-out", message: text };
  if (!field && !submits(action) && !seen(action, "formAgain")) return { type: "refused", message: text };
  return {
    type: "form-rejected",
    field: field ?? "the page says",
    reason: text || "the page marks it as invalid.",
    sent,
  };
}

/** Checks the page after writes that the site seemed to accept. An error there overrules the last write's response. */
function judgeByPage(writes: Entry[], action: Action, judged: Judged[]): Judgement | undefined {
  const last = writes.at(-1) as Entry;
  const objection = objectionAfterWrite(action, last.kind === "socket");
  if (signsIn(last, action)) {
    const stillThere = seen(action, "showsSignIn");
    if (!stillThere && (action.ledTo || !objection)) return undefined;
    const again = objection ?? (seen(action, "formAgain") && stillThere ? { text: "" } : undefined);
    return (
      again && {
        outcome: "refused",
        message: again.text,
        event: {
          type: "form-rejected",
          field: "the page says",
          reason: again.text || SIGN_IN_AGAIN,
          sent: true,
        },
      }
    );
  }
  // The session may have ended before the write or just after it.
  if (action.ledTo && endsOnSignIn(action) && !mayLeadToSignIn(last, action))
    return {
      outcome: "unknown",
      event: { type: "signed-out", method: last.method, url: last.url, message: objection?.text },
    };
  const job = jobOf(action, judged);
  if (job?.state === "failed") {
    const message = objection?.text || job.poll.reply?.message;
    return {
      outcome: "unknown",
      message,
      event: { type: "refused", method: job.poll.method, url: job.poll.url, message },
    };
  }
  if (objection?.certain)
    return { outcome: "refused", message: objection.text, event: objectionEvent(objection, action, true) };
  if (objection) {
    const says = objection.text ? `says ${JSON.stringify(objection.text)}` : `marks ${objection.field} as invalid`;
    return { ...unknown(last, `the page ${says}`, { doubt: true }), message: objection.text };
  }
  if (job?.state === "running" && action.closed) return unknown(last, "its job had not finished", { doubt: true });
  const isStuck =
    last.kind === "socket" && last.carried.length > 0 && action.closed && seen(action, "busy") && !confirmation(action);
  return isStuck ? unknown(last, "the page is still busy with it", { doubt: true }) : undefined;
}

function failedReads(action: Action, judged: Judged[], didNothing: boolean): Finding[] {
  const reads = judged.flatMap(({ entry, role }) =>
    role === "read" && entry.cause === "action" && entry.kind !== "asset" && entry.kind !== "page" && !entry.own
      ? entry
      : [],
  );
  const failed = reads.filter(({ status = 0, error }) => (status >= 400 || error) && !action.navigated);
  return failed.slice(0, REPORTED_FAILED_READS).map((entry): Finding => {
    const { id: key, method, url, status = 500, error, reply, kind, retryAfterSecs } = entry;
    // If a click only loads data, and that request fails, the click has failed. So has a link that leads a frame to an error page.
    const isOnly =
      entry === reads.at(-1) &&
      !reads.some((other) => other !== entry && (other.answeredAt ?? Number.POSITIVE_INFINITY) > entry.since);
    const fatal =
      kind === "frame" || (didNothing && isOnly && action.kind === "commit" && (status >= 500 || needsToken(status)));
    // Some pages try a password with a read.
    if (status === 401 && submits(action) && seen(action, "showsSignIn") && !action.ledTo) {
      const text = quote(messagesOf(action, "error", "maybe")) || SIGN_IN_AGAIN;
      return { key, event: objectionEvent({ certain: true, text }, action, true) };
    }
    if (fatal && status === 401) return { key, event: { type: "signed-out", method, url, message: reply?.message } };
    return {
      key,
      event: {
        type: "request-failed",
        method,
        url,
        reason: error ?? `HTTP ${status}`,
        write: false,
        retryAfterSecs,
        ...(fatal && { fatal }),
      },
    };
  });
}

/** Why an action that sent no write has failed, if it has. */
function withoutWrite(action: Action, judged: Judged[]): Omit<Finding, "key"> | undefined {
  const reads = judged.flatMap(({ entry, role }) =>
    role === "read" && entry.cause === "action" && !entry.own ? entry : [],
  );
  const { field, reason } = seen(action, "rejection") ?? {};
  if (field && reason) return { event: { type: "form-rejected", field, reason } };
  if (isSearch(action)) return undefined;
  const objection = objectionWithoutWrite(
    action,
    reads.some((entry) => entry.kind === "request" && isAccepted(entry)),
  );
  if (objection) return { event: objectionEvent(objection, action, false) };
  if (action.kind !== "commit" || action.ledTo) return undefined;
  if (
    seen(action, "deadSocket") ||
    (action.socketClosed && submits(action) && !openedView(action) && reads.length === 0 && !confirmation(action))
  ) {
    const message = quote(
      [...action.observations.values().flatMap(({ messages, standing }) => [...messages, ...standing])].filter(
        (it) => it.tone === "red" || it.prominent,
      ),
    );
    return {
      event: {
        type: "refused",
        reason: "The page's connection to its server has closed, so nothing was sent.",
        message,
      },
    };
  }
  const question = action.closed && !action.followed && openQuestion(action);
  if (question) {
    const reason = "Nothing was sent, since the page asks a question that no step answered.";
    return { event: { type: "refused", reason, message: question }, doubt: true };
  }
  if (action.closed && !action.followed && reads.length === 0 && droppedInput(action)) {
    const reason = "Nothing was sent, and the page closed the field without showing what was typed.";
    return { event: { type: "refused", reason }, doubt: true };
  }
  const held = reads.find(({ expiredAfter }) => expiredAfter !== undefined);
  return held && submits(action)
    ? (unknown(held, "the page was still waiting for it, and had not sent the form", { doubt: true }) as Omit<
        Finding,
        "key"
      >)
    : undefined;
}

function exceptionEvent(action: Action, didNothing: boolean): PageEvent | undefined {
  const message = seen(action, "exception");
  if (!message) return undefined;
  if (seen(action, "blank")) return { type: "page-exception", message, fatal: true, blank: true };
  // An uncaught error does not fail an action that had an effect anyway.
  const pressed = seen(action, "pressed")?.kind;
  const wasToSend =
    (pressed === "submit" || pressed === "button") &&
    (submits(action) || seen(action, "busy")) &&
    !openedView(action) &&
    !confirmation(action);
  return {
    type: "page-exception",
    message,
    fatal: didNothing && action.kind === "commit" && Boolean(wasToSend || !seen(action, "reacted")),
  };
}

export function outcomeOf(action: Action): Outcome {
  const judged = rolesOf(action);
  const work = judged.flatMap(({ entry, role }) => (role === "work" ? entry : []));
  const writes = work.filter(isWrite);
  const said = work.some(hasFailed) ? quote(messagesOf(action, "error", "maybe")) : undefined;
  const judgements = new Map(work.map((entry) => [entry, judge(entry, action, said)]));
  const isSettled = (judgement: Judgement): boolean => !judgement.event || judgement.event.fatal === false;
  const byPage =
    writes.length > 0 && judgements.values().every(isSettled) ? judgeByPage(writes, action, judged) : undefined;
  if (byPage) {
    // With several writes, we cannot tell which one the page's message is about.
    const meant = writes.some(({ carried }) => carried.length > 0)
      ? writes.filter(({ carried }) => carried.length > 0)
      : writes;
    for (const entry of meant) judgements.set(entry, { outcome: "unknown" });
    judgements.set(meant.at(-1) as Entry, meant.length > 1 ? { ...byPage, outcome: "unknown" } : byPage);
  }
  for (const [entry, { doubt }] of judgements)
    if (doubt && action.confirmed) judgements.set(entry, { outcome: "accepted" });

  const findings = [...judgements].flatMap(([entry, { event, doubt }]): Finding[] =>
    event ? [{ key: `${entry.id} ${event.type}`, event, doubt }] : [],
  );
  const didNothing = work.length === 0 && !action.ledTo && !action.openedOther && !seen(action, "edited");
  // A page blames its server or throws when a write is not let out, and the step has the true reason already.
  if (action.waited && !action.entries.some(({ declined }) => declined)) {
    const unsent = work.length === 0 ? withoutWrite(action, judged) : undefined;
    const exception = exceptionEvent(
      action,
      didNothing && !unsent && !judged.some(({ entry, role }) => role === "read" && isOpen(entry)),
    );
    findings.push(...failedReads(action, judged, didNothing));
    if (unsent && !(unsent.doubt && action.confirmed)) findings.push({ key: "unsent", ...unsent });
    if (exception) findings.push({ key: "exception", event: exception });
  }

  const confirmed = confirmation(action);
  const verdicts = judged.flatMap(({ entry, role }): Verdict[] => {
    if (!isWrite(entry) || (role !== "work" && role !== "replaced")) return [];
    const { outcome, message } = judgements.get(entry) ?? { outcome: "read" };
    return [
      {
        entry,
        outcome,
        message: message || (outcome === "accepted" ? confirmed : undefined),
        signsIn: signsIn(entry, action) || undefined,
      },
    ];
  });
  return {
    findings,
    verdicts,
    warnings: findings.some(({ event }) => event.fatal !== false && event.type !== "page-exception")
      ? []
      : warningsOf(action, judged),
  };
}

function warningsOf(action: Action, judged: Judged[]): string[] {
  const failed = judged.flatMap(({ entry, role }) =>
    role === "side" && hasFailed(entry) && !entry.lost && entry.sameSite && !isIncidental(entry) ? entry : [],
  );
  const wrote = action.kind === "commit" && judged.some(({ entry, role }) => role === "work" && isAccepted(entry));
  // Another page has boxes of its own, such as "No data to display". Its answer to the save stands at the top.
  const isAnswer = ({ atTop, prominent }: PageMessage): boolean => Boolean(!action.ledTo || atTop || prominent);
  const said = wrote ? quote(messagesOf(action, "warning", "error").filter(isAnswer)) : "";
  return [
    ...failed.map(
      ({ method, url, status, error }) =>
        `A request beside the work failed: ${method} ${url} (${error ?? `HTTP ${status}`}).`,
    ),
    ...(said ? [`After a save, the page said ${JSON.stringify(said)}.`] : []),
  ];
}
