// What a host's exit makes of its work. Only one path here leads to `done`, so a finish has to be shown.
// For a task with a check, the reducer then asks for a pass too.
import type { Exited } from "./events.ts";
import { storedLabel } from "./label.ts";
import { type Failure, isOutcome, type Outcome, type Starting, type TaskState } from "./state.ts";

/** A shell's codes for a process that a signal has ended. */
const FIRST_SIGNAL_CODE = 128;
const SIGINT_CODE = 130;

export function wasKilled({ code, signal }: Exited): boolean {
  return signal !== undefined || code === undefined || code >= FIRST_SIGNAL_CODE;
}

export function failedExit(kind: "launch" | "host", code: number | undefined): Failure {
  return { is: "failed", kind, error: `the host exited with ${code}; see its output` };
}

function afterKill(state: TaskState, { code, signal }: Exited): Outcome {
  const { work } = state;
  if (isOutcome(work)) return work;
  if (work.is === "starting" && !work.expectsRun && !work.isHeadless && work.before) return work.before;
  if (signal === "SIGINT" || code === SIGINT_CODE) return { is: "stopped" };
  if (work.is === "exiting" && work.outcome.is === "failed") return work.outcome;
  return { is: "cut_off", was: storedLabel(state) };
}

function withoutRun(work: Starting, code: number | undefined, now: number): Outcome {
  const { before, isHeadless, expectsRun, isByTimer } = work;
  if (before?.is === "stopped" && !expectsRun) return before;
  // What keeps a host from starting just after a reboot often passes, so the timer keeps its other tries.
  if (code !== 0) return { ...failedExit("launch", code), ...(isByTimer && { retryAt: now }) };
  if (before && (before.is !== "done" || !expectsRun)) return before;
  if (!isHeadless && !expectsRun) return { is: "done" };
  return { is: "failed", kind: "no_reply", error: "the host exited without asking the model anything" };
}

export function outcomeOfExit(state: TaskState, exit: Exited, now: number): Outcome {
  const { work, mode } = state;
  if (wasKilled(exit)) return afterKill(state, exit);
  if (exit.cap && !isOutcome(work)) return exit.cap;
  switch (work.is) {
    case "starting":
      return withoutRun(work, exit.code, now);
    case "queued":
      return withoutRun(work.next, exit.code, now);
    case "checking":
      return exit.code === 0 ? { is: "done" } : failedExit("host", exit.code);
    case "running":
    case "waiting":
      // In a terminal, it is a person who quits.
      return mode === "tui" && exit.code === 0 ? { is: "stopped" } : { is: "cut_off", was: storedLabel(state) };
    case "exiting":
      return work.outcome.is === "done" && exit.code !== 0 ? failedExit("host", exit.code) : work.outcome;
    case "done":
      return exit.code === 0 ? work : failedExit("host", exit.code);
    case "aborted":
      return { is: "stopped" };
    case "stopped":
    case "cut_off":
    case "failed":
      return work;
  }
}
