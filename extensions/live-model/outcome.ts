// What a run that is over has come to. Pure.
import type { Failure, Outcome } from "../../shared/task/state.ts";
import type { View } from "./view.ts";

function failed(kind: string, error: string): Failure {
  return { is: "failed", kind, error };
}

/** `safe` makes a provider's error fit to store. */
export function outcomeOfRun(view: View, isHeadless: boolean, safe: (error: string) => string): Outcome {
  const { ending, outage } = view;
  switch (ending.is) {
    case "answered":
    case "handed_in":
      return { is: "done" };
    case "output_limit":
      return failed("output_limit", "its last reply was cut short by the model's output limit");
    case "error":
      return {
        is: "failed",
        error: safe(ending.error),
        kind: outage?.kind ?? view.failureKind,
        reason: outage?.reason,
        retryAt: outage?.until,
      };
    case "aborted":
    case "wait_cancelled":
      return isHeadless ? failed("aborted", "its run was aborted") : { is: "aborted" };
    case "unanswered":
      return isHeadless ? failed("cut_short", "its run ended before the model had answered") : { is: "aborted" };
  }
}
