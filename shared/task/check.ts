// What the command of `--verify` does to a task's state. Pure.
import type { Clock } from "../state/clock.ts";
import type { ProcessId } from "../state/schema.ts";
import type { Launched } from "./events.ts";
import type { Outcome, TaskState } from "./state.ts";

export const MOST_SENT_BACK = 3;

/** A crash does not give the agent more tries. A person who starts a task again after its end does. */
export function checkAtLaunch({ check }: TaskState, launch: Launched, before: Outcome | undefined): TaskState["check"] {
  if (!(launch.hasCheck ?? check)) return undefined;
  const wasOver = before?.is === "done" || (before?.is === "failed" && before.kind === "verify");
  const isAfresh = wasOver && launch.expectsRun && !launch.isByTimer;
  return { launcher: launch.launcher, result: check?.result, sentBack: isAfresh ? 0 : (check?.sentBack ?? 0) };
}

export function checkAtRun({ check }: TaskState): TaskState["check"] {
  return check && { launcher: check.launcher, sentBack: check.sentBack + (check.result === "failed" ? 1 : 0) };
}

export function checking(state: TaskState, launcher: ProcessId, clock: Clock): TaskState {
  return {
    ...state,
    work: { is: "checking" },
    owner: { is: "checking", id: launcher },
    progress: { ...clock, activity: "check" },
    check: { launcher, sentBack: state.check?.sentBack ?? 0 },
  };
}

export function checked(earlier: TaskState, failure: string | undefined, clock: Clock): TaskState {
  const { work, owner, check } = earlier;
  if (work.is !== "checking" || !check) return earlier;
  const state: TaskState = {
    ...earlier,
    owner: { is: "exited", id: owner.id },
    toolProcesses: [],
    check: { ...check, result: failure ? "failed" : "passed" },
  };
  if (!failure) return { ...state, work: { is: "done" } };
  if (check.sentBack >= MOST_SENT_BACK) {
    const error = `its check still ${failure} after the agent was sent back ${MOST_SENT_BACK} times`;
    return { ...state, work: { is: "failed", kind: "verify", error } };
  }
  return {
    ...state,
    work: { is: "starting", isHeadless: true, expectsRun: true, isByTimer: false },
    owner: { is: "starting", id: owner.id, launcher: owner.id },
    progress: { ...clock, activity: "starting" },
  };
}
