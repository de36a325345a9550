import pino from "pino";
import type { Logger } from "./core/log.ts";

const BATCH_CHARS = 16_384;

let stderr: pino.DestinationStream | undefined;

/** One write for each turn of the event loop, since every direct tool call leaves a line. */
function batchedStderr(): pino.DestinationStream {
  const destination = pino.destination({ dest: 2, sync: true, maxLength: 2 ** 20 });
  // A log on a full disk must not take the server down.
  destination.on("error", () => {});
  let pending = "";
  const flush = (): void => {
    if (pending) destination.write(pending);
    pending = "";
  };
  process.on("exit", flush);
  return {
    write(line) {
      if (!pending) setImmediate(flush);
      pending += line;
      if (pending.length > BATCH_CHARS) flush();
    },
  };
}

/** To standard error, which leaves standard output to answers: JSON lines, or readable ones on a terminal. */
export async function createLogger(level: pino.LevelWithSilent): Promise<Logger> {
  if (process.stderr.isTTY) {
    const { default: pretty } = await import("pino-pretty");
    return pino({ level }, pretty({ destination: 2, sync: true, singleLine: true, ignore: "pid,hostname" }));
  }
  stderr ??= batchedStderr();
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, formatters, timestamp: pino.stdTimeFunctions.isoTime }, stderr);
}

/** For a one-off command, whose standard error a person reads: each entry is one plain line. */
export function createCommandLogger(level: pino.LevelWithSilent, print: (line: string) => void): Logger {
  const write = (entry: string): void => {
    const { msg, reason, err } = JSON.parse(entry);
    print([msg, reason ?? err?.message ?? []].flat().join(": "));
  };
  return pino({ level }, { write });
}
