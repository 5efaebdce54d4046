// The public record of a task, from its state.
import type { Facts } from "../state/record.ts";
import { timestamp } from "../text/text.ts";
import { labelBefore, storedLabel } from "./label.ts";
import type { TaskState } from "./state.ts";

/** A wait and a failure have their own cause. Otherwise the session gives the cause of its drift. */
function causeOf({ work, facts }: TaskState): Pick<Facts, "kind" | "reason" | "until" | "error"> {
  if (work.is !== "waiting" && work.is !== "failed") return {};
  const until = work.is === "waiting" ? work.until : work.retryAt;
  return {
    kind: work.kind,
    reason: facts.drift === "other" ? facts.reason : work.reason,
    until: until ? timestamp(until) : undefined,
    error: work.is === "failed" ? work.error : undefined,
  };
}

function progressOf(state: TaskState): Pick<Facts, "activity" | "progress" | "quiet"> {
  const { progress, facts } = state;
  const label = labelBefore(state) ?? storedLabel(state);
  if (label === "blocked") return { activity: "dialog" };
  if (label !== "working") return {};
  return { activity: progress.activity, progress: new Date(progress.at).toISOString(), quiet: `${facts.quietSeconds}` };
}

export function recordFacts(state: TaskState): Facts {
  const { policy: _policy, quietSeconds: _quietSeconds, ...facts } = state.facts;
  return {
    ...facts,
    ...causeOf(state),
    ...progressOf(state),
    state: storedLabel(state),
    was: labelBefore(state),
    since: new Date(state.since).toISOString(),
  };
}
