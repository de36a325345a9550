import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from "node:fs";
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
const LOCK_FILE = "in-use.lock";
/** The locks of this process's folders, which garbage collection would release. */
const locks = new Map<string, Database>();

/** Takes a folder's lock, or throws. The system releases it however the process ends, and it holds across containers. */
function lock(dir: string): Database {
  const file = new Database(join(dir, LOCK_FILE));
  try {
    file.run("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}

export function makeTempDirs(dataDir: string): TempDirs {
  // It gets the name that other servers look for only once it is locked.
  const unnamed = mkdtempSync(join(tmpdir(), "errand-"));
  const tempDir = join(tmpdir(), basename(unnamed).replace("-", `-chromium-${process.pid}-`));
  locks.set(tempDir, lock(unnamed));
  renameSync(unnamed, tempDir);
  const profileDir = join(tempDir, "profile");
  mkdirSync(join(profileDir, "Default"), { recursive: true });
  writeFileSync(join(profileDir, "Default/Preferences"), JSON.stringify(PREFERENCES));
  return { tempDir, profileDir, downloadDir: join(dataDir, basename(tempDir)) };
}

/**
 * Starts a shell that kills Chromium's process group and removes its folders once its input closes. The kernel closes
 * that input however this process ends, so not even a frozen Chromium outlives `kill -9`. Gives a way to do it now.
 */
export function startReaper(processGroup: number | undefined, { tempDir, downloadDir }: TempDirs): () => Promise<void> {
  // A dying process may still add a file, hence the second try.
  const script =
    'trap "" INT TERM HUP; read _; [ -z "$1" ] || kill -9 "-$1"; shift; rm -rf "$@" || { sleep 1; rm -rf "$@"; }';
  const reaper = Bun.spawn(
    ["/bin/sh", "-c", script, "errand-reaper", String(processGroup ?? ""), tempDir, downloadDir],
    {
      env: { PATH: "/usr/bin:/bin" },
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    },
  );
  return async () => {
    await reaper.stdin.end();
    await reaper.exited;
    locks.get(tempDir)?.close();
    locks.delete(tempDir);
  };
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** A lock that cannot be tried, as in another user's folder, counts as held. */
export function tryLock(dir: string): Disposable | undefined {
  try {
    return lock(dir);
  } catch {
    return undefined;
  }
}

function isLocked(dir: string): boolean {
  if (!existsSync(dir)) return false;
  using taken = tryLock(dir);
  return !taken;
}

/** Removes what an earlier Errand left when its reaper died with it, as in a killed container. */
export async function removeStaleDirs(dataDir: string): Promise<void> {
  for (const parent of [dataDir, tmpdir()].filter(existsSync)) {
    for (const name of await readdir(parent)) {
      const owner = Number(OWNER.exec(name)?.[1]);
      // In a container each start has the same process id, and another container's ids mean nothing here.
      const abandoned = owner > 0 && (owner === process.pid || !isRunning(owner)) && !isLocked(join(tmpdir(), name));
      if (abandoned) await rm(join(parent, name), { recursive: true, force: true });
    }
  }
}
