// Stops a request that omp would send on its own account: outside the class, or after the router has stopped.
// It needs none of omp's internals.
import { notify } from "../../../shared/hosts/notify.ts";
import type { OmpApi, OmpContext } from "../../../shared/hosts/types.ts";
import { announce } from "../../../shared/session/signals.ts";
import { errorLine } from "../../../shared/text/text.ts";
import type { SessionFailover } from "../session-failover.ts";

export interface Guard {
  /** The run is to end on this error, so any retry of omp's is stopped. */
  expectEnd(error: string): void;
  /** Aborts the run if its request must not be sent. */
  check(isForbidden: boolean): boolean;
}

export function createGuard(omp: OmpApi, failover: SessionFailover): Guard {
  let session: OmpContext | undefined;
  let state: { is: "open"; error?: string } | { is: "ending" | "retrying" | "vetoed"; error: string } = { is: "open" };

  omp.on("session_start", (_, ctx) => {
    session = ctx;
  });
  omp.on("auto_retry_start", ({ errorMessage }) => {
    state = state.is === "ending" ? { ...state, is: "retrying" } : { is: "open", error: errorMessage };
  });
  omp.on("agent_end", ({ willContinue, messages }) => {
    if (willContinue) return;
    const last = messages.findLast((message) => message.role === "assistant");
    // omp would report "Request was aborted".
    if (state.is === "vetoed" && last?.stopReason === "aborted") last.errorMessage = state.error;
    state = { is: "open" };
  });

  return {
    expectEnd(error) {
      state = { is: "ending", error };
    },
    // Only the request is a safe place: a switch inside `retry_fallback_applied` loops, and an abort there exits 0.
    check(isForbidden) {
      if (!session || (!isForbidden && state.is !== "retrying")) return false;
      const error = state.error ?? `evenkeel: ${failover.objection()}`;
      if (state.is === "open") {
        announce(omp, { type: "outage", reason: failover.objection() });
        notify(session, `stopping: ${failover.objection()}. The error was: ${errorLine(error)}`, "error");
      }
      announce(omp, { type: "giving-up", error });
      state = { is: "vetoed", error };
      session.abort();
      return true;
    },
  };
}
