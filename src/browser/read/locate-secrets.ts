/** The least count from 1 to `most` for which `holds` is true, in time that grows with that count. It must hold at `most`. */
function leastCount(most: number, holds: (count: number) => boolean): number {
  let [low, high] = [0, 1];
  while (high < most && !holds(high)) [low, high] = [high, Math.min(high * 2, most)];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (holds(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** The indexes of the texts that hold a secret, alone or run together. `mask` only tells whether a text holds one. */
export function locateSecrets(texts: readonly string[], mask: (text: string) => string): Set<number> {
  const holdsSecret = (from: number, to: number): boolean => {
    const joined = texts.slice(from, to).join("");
    return mask(joined) !== joined;
  };
  const found = new Set<number>();
  for (let start = 0; start < texts.length; ) {
    const from = start;
    const end = from + leastCount(texts.length - from, (count) => holdsSecret(from, from + count));
    if (!holdsSecret(from, end)) break;
    const length = leastCount(end - from, (count) => holdsSecret(end - count, end));
    for (let index = end - length; index < end; index++) found.add(index);
    start = end;
  }
  return found;
}
