import { existsSync, mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

/** The folders that one Chromium writes to. */
export interface TempDirs {
  tempDir: string;
  profileDir: string;
  /** Beside the workspaces, since the temporary folder may be memory and a move from there a copy. */
  downloadDir: string;
}

/** Makes full Chromium download a PDF, as the headless shell does, in place of showing a viewer. */
const PREFERENCES = { plugins: { always_open_pdf_externally: true } };

const OWNER = /^errand-chromium-(\d+)-/;
const madeHere = new Set<string>();

export function makeTempDirs(dataDir: string): TempDirs {
  const tempDir = mkdtempSync(join(tmpdir(), `errand-chromium-${process.pid}-`));
  madeHere.add(basename(tempDir));
  const profileDir = join(tempDir, "profile");
  mkdirSync(join(profileDir, "Default"), { recursive: true });
  writeFileSync(join(profileDir, "Default/Preferences"), JSON.stringify(PREFERENCES));
  return { tempDir, profileDir, downloadDir: join(dataDir, basename(tempDir)) };
}

/**
 * Starts a shell that kills Chromium's process group and removes its folders once its input closes. The kernel closes
 * that input however this process ends, so not even a frozen Chromium outlives `kill -9`. Gives a way to do it now.
 */
export function startReaper(processGroup: number, { tempDir, downloadDir }: TempDirs): () => Promise<void> {
  // A dying process may still add a file, hence the second try.
  const script = 'trap "" INT TERM HUP; read _; kill -9 "-$1"; shift; rm -rf "$@" || { sleep 1; rm -rf "$@"; }';
  const reaper = Bun.spawn(["/bin/sh", "-c", script, "errand-reaper", String(processGroup), tempDir, downloadDir], {
    env: { PATH: "/usr/bin:/bin" },
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  return async () => {
    await reaper.stdin.end();
    await reaper.exited;
  };
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Removes what an earlier Errand left when its reaper died with it, as in a killed container. */
export async function removeStaleDirs(dataDir: string): Promise<void> {
  for (const parent of [dataDir, tmpdir()].filter(existsSync)) {
    for (const name of await readdir(parent)) {
      const owner = Number(OWNER.exec(name)?.[1]);
      // In a container, each start has the same process id.
      const abandoned = owner === process.pid ? !madeHere.has(name) : owner > 0 && !isRunning(owner);
      if (abandoned) await rm(join(parent, name), { recursive: true, force: true });
    }
  }
}
