// Ending a process: SIGTERM first, and SIGKILL for one that outstays its grace.
import { setTimeout as sleep } from "node:timers/promises";
import { isAlive } from "./processes.ts";
import { attempt } from "./read.ts";
import type { ProcessId } from "./schema.ts";

const POLL_MS = 20;

/** Says whether the signal reached anything. A negative pid is a process group. */
function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  return attempt(() => process.kill(pid, signal)) ?? false;
}

async function end(pid: number, isRunning: () => boolean, graceMs: number): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    if (!isRunning()) return;
    send(pid, signal);
    send(pid, "SIGCONT"); // A frozen process would never act on SIGTERM.
    for (let waited = 0; waited < graceMs && isRunning(); waited += POLL_MS) await sleep(POLL_MS);
  }
}

export function endProcess(target: ProcessId, graceMs: number): Promise<void> {
  return end(target.pid, () => isAlive(target), graceMs);
}

/** Ends a process that is still alive, with the process group that it leads, if it leads one. */
export async function endProcessGroup(leader: ProcessId, graceMs: number): Promise<void> {
  if (!isAlive(leader)) return;
  if (!send(-leader.pid, 0)) return endProcess(leader, graceMs);
  await end(-leader.pid, () => isAlive(leader), graceMs);
  // What is left of the group has had its SIGTERM.
  for (let waited = 0; waited < graceMs && send(-leader.pid, 0); waited += POLL_MS) await sleep(POLL_MS);
  send(-leader.pid, "SIGKILL");
}
