/** Gives the first truthy value of `read`. The deadline only ends a test that would otherwise hang. */
export async function until(read, what = String(read), deadlineMs = 30_000) {
  for (const end = Date.now() + deadlineMs; Date.now() < end; await Bun.sleep(10)) {
    const value = await read();
    if (value) return value;
  }
  throw new Error(`Gave up waiting for: ${what}`);
}
