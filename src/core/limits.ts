const KiB = 1024;
const MiB = 1024 * KiB;

/** The fixed limits. Those that an operator may change are settings. */
export const LIMITS = {
  bodyBytes: 32 * MiB,
  jsonDepth: 64,
  partsPerMessage: 256,
  promptChars: 1_000_000,
  searchChars: 500,
  idChars: 256,
  inlineBytesPerResponse: 1 * MiB,
  historyTurns: 20,
  historyBytes: 128 * KiB,
  attempts: 3,
  rowsPerTask: 10_000,
  waitingTasksPerCaller: 200,
  filesPerWorkspace: 10_000,
  waitingSendSecs: 600,
} as const;
