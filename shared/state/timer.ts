// timer/: when `evenkeel resume --all` last ran.
import { readLock, takeLock } from "./lock.ts";
import { statePath } from "./paths.ts";
import { thisProcess } from "./processes.ts";

export function noteTimerRun(now: number): void {
  takeLock(readLock(statePath("timer")), thisProcess(), now);
}

export function timerRanAt(): number | undefined {
  return readLock(statePath("timer")).since || undefined;
}
