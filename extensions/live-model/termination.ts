// Both hosts answer SIGTERM with an orderly shutdown, which would pass for a clean finish.
import { processState } from "../../shared/process-state.ts";

export function watchTermination(): { signalled: boolean } {
  return processState("termination", () => {
    const termination = { signalled: false };
    for (const signal of ["SIGTERM", "SIGHUP"] as const) {
      process.prependOnceListener(signal, () => {
        termination.signalled = true;
        // Listening must not be what keeps the process alive.
        if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
      });
    }
    return termination;
  });
}
