import scripts from "../page/scripts.bundle.ts";

/** A frame's agent sends its signals as requests for addresses that start so. No page knows it, so none can imitate one. */
export const SIGNAL_PREFIX = `data:text/plain;${crypto.randomUUID()},`;

/** Runs in an isolated world of each frame. */
export const INJECTED = `((signalPrefix) => {${scripts.injected}})(${JSON.stringify(SIGNAL_PREFIX)})`;

/** Runs in the page's own world. */
export const TRACKER = scripts.tracker;

export const WORKER_TRACKER = scripts.worker;
