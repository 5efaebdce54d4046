// timer/: when `evenkeel resume --all` last ran. timer-namespaces/<boot>: the namespaces that it ran in.
import { readLock, takeLock } from "./lock.ts";
import { type Namespaces, ownNamespaces } from "./namespaces.ts";
import { statePath } from "./paths.ts";
import { thisProcess } from "./processes.ts";
import { readText } from "./read.ts";
import { writeText } from "./write.ts";

export const TIMER_NAMESPACES = "timer-namespaces";

export function noteTimerRun(now: number): void {
  takeLock(readLock(statePath("timer")), thisProcess(), now);
  const own = ownNamespaces();
  if (own) writeText(statePath(TIMER_NAMESPACES, own.boot), own.ids);
}

export function timerRanAt(): number | undefined {
  return readLock(statePath("timer")).since || undefined;
}

/** False also if no timer ran in that boot, so that it cannot be told. */
export function isOutsideTimersNamespaces({ boot, ids }: Namespaces): boolean {
  const timers = readText(statePath(TIMER_NAMESPACES, boot));
  return Boolean(timers) && timers !== ids;
}
