// How the process ends. Both hosts answer SIGTERM with an orderly shutdown, which would pass for a finish.
import { processState } from "../../shared/process-state.ts";
import { attempt } from "../../shared/state/read.ts";

export interface Termination {
  /** The signal that is ending the process. */
  signal?: NodeJS.Signals;
  /** A SIGINT has stopped the task. */
  isInterrupted?: boolean;
  /** The present session sets these. Each is called as the process goes, so it must finish at once. */
  onInterrupt?(): void;
  onExit?(code: number): void;
}

export function watchTermination(): Termination {
  return processState("termination", () => {
    const termination: Termination = {};
    for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"] as const) {
      process.prependOnceListener(signal, () => {
        if (signal !== "SIGINT") termination.signal ??= signal;
        else if (termination.onInterrupt) {
          termination.isInterrupted = true;
          attempt(termination.onInterrupt);
        }
        // Listening must not be what keeps the process alive.
        if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
      });
    }
    process.on("exit", (code) => attempt(() => termination.onExit?.(code)));
    return termination;
  });
}
