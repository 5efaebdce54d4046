// Ending a process: SIGTERM first, and SIGKILL for one that outstays its grace.
import { setTimeout as sleep } from "node:timers/promises";
import { childPids, identify, isAlive, livePid } from "./processes.ts";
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

export async function endProcess(target: ProcessId, graceMs: number): Promise<void> {
  const pid = livePid(target);
  if (pid) await end(pid, () => isAlive(target), graceMs);
}

/** Ends a process that is still alive, with the process group that it leads, if it leads one. */
export async function endProcessGroup(leader: ProcessId, graceMs: number): Promise<void> {
  const pid = livePid(leader);
  if (!pid) return;
  if (!send(-pid, 0)) return endProcess(leader, graceMs);
  await end(-pid, () => isAlive(leader), graceMs);
  // What is left of the group has had its SIGTERM.
  for (let waited = 0; waited < graceMs && send(-pid, 0); waited += POLL_MS) await sleep(POLL_MS);
  send(-pid, "SIGKILL");
}

function descendantsOf(pid: number): number[] {
  return childPids(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Ends a process with its group, and with those below it that have left the group, as a wrapper's may. */
export async function endProcessTree(root: ProcessId, graceMs: number): Promise<void> {
  const pid = livePid(root);
  const descendants = pid ? descendantsOf(pid).map(identify) : [];
  await Promise.all([endProcessGroup(root, graceMs), ...descendants.map((one) => endProcess(one, graceMs))]);
}
