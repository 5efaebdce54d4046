// A lock that a dead holder cannot block: a folder of numbered links, of which the highest holds it.
// Taking it creates the next number, which the file system grants to one process only.
import { mkdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readClock } from "./clock.ts";
import { presenceOf, thisProcess } from "./processes.ts";
import { attempt, listFolder } from "./read.ts";
import type { ProcessId } from "./schema.ts";

/** What is usually done under `withLease` takes milliseconds, so a process that holds the lease this long is frozen. */
const BRIEF_LEASE_MS = 2000;
const POLL_MS = 2;

export interface Lock {
  folder: string;
  turn: number;
  holder?: ProcessId;
  since: number;
}

function turns(folder: string): number[] {
  return listFolder(folder).map(Number).filter(Number.isSafeInteger);
}

export function readLock(folder: string): Lock {
  const turn = Math.max(0, ...turns(folder));
  const [pid, start, since] = attempt(() => readlinkSync(join(folder, String(turn))))?.split(" ") ?? [];
  if (!start && turns(folder).some((later) => later > turn)) return readLock(folder); // It was just handed on.
  return { folder, turn, holder: start ? { pid: Number(pid), start } : undefined, since: Number(since ?? 0) };
}

/** Takes the lock from the state that was `seen`. Returns undefined if anyone else has taken it since. */
export function takeLock(seen: Lock, holder: ProcessId, now: number = Date.now()): Lock | undefined {
  const { folder } = seen;
  const turn = seen.turn + 1;
  // A lock that was seen and is gone has been moved away with its task.
  if (seen.turn === 0) mkdirSync(folder, { recursive: true, mode: 0o700 });
  try {
    symlinkSync(`${holder.pid} ${holder.start} ${now}`, join(folder, String(turn)));
  } catch (error) {
    if (["EEXIST", "ENOENT"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
  const all = turns(folder);
  // The number may have been free only because a later holder swept it away.
  if (all.some((other) => other > turn)) return undefined;
  for (const old of all) if (old < turn) rmSync(join(folder, String(old)), { force: true });
  return { folder, turn, holder, since: now };
}

export function releaseLock(lock: Lock): void {
  takeLock(lock, { pid: 1, start: "released" });
}

/**
 * Takes or renews a lease: a lock that others may take once its holder has let it grow old. A task's own lock is never
 * a lease, since a frozen host would then get a second writer.
 */
export function takeLease(seen: Lock, holder: ProcessId = thisProcess()): Lock | undefined {
  return takeLock(seen, holder, readClock().uptimeMs);
}

export function isLeased({ holder, since }: Lock, leaseMs: number): boolean {
  return Math.abs(readClock().uptimeMs - since) < leaseMs && presenceOf(holder) !== "dead";
}

function waitForLease(folder: string, leaseMs: number): Lock {
  for (;;) {
    const seen = readLock(folder);
    const lease = !isLeased(seen, leaseMs) && takeLease(seen);
    if (lease) return lease;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  }
}

/** Runs an action while no other process runs one under the same lease. It should take less than `leaseMs`. */
export function withLease<Result>(folder: string, action: () => Result, leaseMs = BRIEF_LEASE_MS): Result {
  const lease = waitForLease(folder, leaseMs);
  try {
    return action();
  } finally {
    attempt(() => releaseLock(lease));
  }
}
