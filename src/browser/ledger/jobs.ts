// A job is work that the site continues after it has answered, such as an export. The page polls for its status.
import { type Action, type Entry, endpointOf, seen } from "./entries.ts";
import { confirmation } from "./messages.ts";
import { isAccepted, type Judged } from "./roles.ts";
import { JOB_ADDRESS } from "./words.ts";

/** How many rounds to follow a poll when only its URL suggests that it belongs to a job. */
const UNEXPLAINED_ROUNDS = 12;

export interface Job {
  /** `running` means that the site said so. `suspected` is a guess from a spinner or from the poll's URL. */
  state: "suspected" | "running" | "failed";
  poll: Entry;
}

function isUnfinished({ status, reply }: Entry): boolean {
  return status === 202 || reply?.says === "unfinished";
}

/** The site has said that it will do the work later. */
export function isDeferred(judged: Judged[]): boolean {
  return judged.some(
    ({ entry, role }) => (role === "work" || role === "read") && entry.cause === "action" && entry.status === 202,
  );
}

export function jobOf(action: Action, judged: Judged[]): Job | undefined {
  const polls = judged.flatMap(({ entry, role }) =>
    entry.cause === "action" && entry.late && !entry.own && role === "read" && entry.endedAt && !entry.reading
      ? entry
      : [],
  );
  if (action.kind !== "commit" || polls.length === 0) return undefined;
  const wrote = judged.some(({ entry, role }) => role === "work" && isAccepted(entry));
  const started = judged.some(({ entry, role }) => role === "work" && isUnfinished(entry));
  const jobs = Map.groupBy(polls, endpointOf)
    .values()
    .flatMap((rounds): Job[] => {
      const poll = rounds.at(-1) as Entry;
      const isJob = started || rounds.some(isUnfinished);
      if (poll.reply?.says === "no" || (poll.status ?? 0) >= 400) return isJob ? [{ state: "failed", poll }] : [];
      if (poll.reply?.says === "yes" || judged.some(({ entry }) => entry.kind === "download")) return [];
      if (isUnfinished(poll)) return [{ state: "running", poll }];
      const isNamed = (wrote || started) && JOB_ADDRESS.test(poll.url) && rounds.length < UNEXPLAINED_ROUNDS;
      return seen(action, "busy") || (isNamed && !confirmation(action)) ? [{ state: "suspected", poll }] : [];
    });
  return [...jobs].sort((a, b) => a.state.localeCompare(b.state))[0];
}
