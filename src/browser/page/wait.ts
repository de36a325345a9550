/** Frames that are hidden or off screen are not painted, and so get no animation frames. */
const FRAME_TIMEOUT_MS = 100;

export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = (): void => {
      port1.close();
      resolve();
    };
    port2.postMessage(0);
  });
}

/** Resolves once the next frame's scroll events and observers have run. */
export async function nextFrame(): Promise<void> {
  await within(FRAME_TIMEOUT_MS, new Promise(requestAnimationFrame));
  await nextTask();
}

/** Waits for `work`, but no longer than `ms`. */
export function within(ms: number, work: Promise<unknown>): Promise<void> {
  // Timers do not run where a sandbox forbids scripts; an abort signal's time limit does.
  return Promise.race([work, once(AbortSignal.timeout(Math.max(0, Math.ceil(ms))), "abort")]).then(() => {});
}

export function once(target: EventTarget, type: string): Promise<Event> {
  return new Promise((resolve) => target.addEventListener(type, resolve, { once: true }));
}
