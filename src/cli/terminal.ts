/** Pages and remote agents write this text, and a terminal would obey its control characters. */
export function printable(text: string): string {
  return Bun.stripANSI(text).replace(/[^\P{Cc}\n\t]/gu, "");
}

let shownStatus = "";

export function clearStatus(): void {
  if (shownStatus) process.stderr.write("\r\x1b[K");
  shownStatus = "";
}

/** On a terminal: a line that the next one replaces. */
export function printStatus(text: string): void {
  if (text === shownStatus) return;
  clearStatus();
  process.stderr.write(text.slice(0, (process.stderr.columns || 80) - 1));
  shownStatus = text;
}

/** Progress goes to standard error, dimmed on a terminal. */
export function printProgress(text: string): void {
  const dim = process.stderr.isTTY && !process.env.NO_COLOR;
  clearStatus();
  process.stderr.write(dim ? `\x1b[2m${printable(text)}\x1b[0m\n` : `${printable(text)}\n`);
}

export function printError(message: string): void {
  process.stderr.write(`errand: ${printable(message)}\n`);
}

/** The answer goes to standard output, and into a pipe exactly as it is. */
export function printAnswer(text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? printable(text) : text}\n`);
}
