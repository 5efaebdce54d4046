// Which task this process works on. A host that an agent starts inherits its parent's variables, but not its task.

import { resolve } from "node:path";
import { processState } from "../process-state.ts";
import { expandHome, isSafeName } from "../state/paths.ts";
import type { Pointer } from "../state/pointer.ts";
import { isAlive, thisProcess } from "../state/processes.ts";
import type { ProcessId } from "../state/schema.ts";
import { readLaunch } from "./launch.ts";
import { readTaskState } from "./store.ts";

/** The last of the arguments that `evenkeel run` adds. */
export const LAUNCH_FLAG = "evenkeel-task";
/** The state folder. A terminal that restores a session repeats its arguments, but not its variables. */
export const HOME_FLAG = "evenkeel-home";

/** For a host under a wrapper: the start of its launcher. The wrapper may clear the variables. */
export const LAUNCHER_FLAG = "evenkeel-launcher";

export interface Assignment {
  task?: string;
  recordFile?: string;
  /** A task name that was given, and cannot be used. */
  badName?: string;
  /** The pointer of a task that this process took over by opening its file. */
  reopened?: Pointer;
}

function claimant({ pid, start }: ProcessId = thisProcess()): string {
  return `${pid}/${start}`.replaceAll(" ", "-");
}

/** The variables that this process was given on purpose, as against those that an ancestor has already claimed. */
export function unclaimed(): Assignment {
  const { env } = process;
  // omp's /restart runs a new program in the same process, which finds its own claim.
  const claims = env.EVENKEEL_CLAIMED_BY && env.EVENKEEL_CLAIMED_BY === claimant() ? {} : env;
  const task = env.EVENKEEL_TASK === claims.EVENKEEL_CLAIMED_TASK ? undefined : env.EVENKEEL_TASK;
  const file = env.EVENKEEL_LIVE_MODEL_FILE === claims.EVENKEEL_CLAIMED_FILE ? undefined : env.EVENKEEL_LIVE_MODEL_FILE;
  return {
    ...(task && (isSafeName(task) ? { task } : { badName: task })),
    recordFile: file ? resolve(expandHome(file)) : undefined,
  };
}

export function claimAssignment(): Assignment {
  return processState("assignment", () => {
    const assignment = unclaimed();
    const { env } = process;
    if (env.EVENKEEL_TASK) env.EVENKEEL_CLAIMED_TASK = env.EVENKEEL_TASK;
    if (env.EVENKEEL_LIVE_MODEL_FILE) env.EVENKEEL_CLAIMED_FILE = env.EVENKEEL_LIVE_MODEL_FILE;
    if (assignment.task || assignment.recordFile) env.EVENKEEL_CLAIMED_BY = claimant();
    return assignment;
  });
}

/** The model asked for at launch: the first that any extension of this process reports. */
export function launchModel(model: string | undefined): string | undefined {
  const launch = processState<{ model?: string }>("launch", () => ({}));
  launch.model ??= model;
  return launch.model;
}

/** Set only in a panel's member, and in whatever that starts. */
export function panelReportFile(): string | undefined {
  return process.env.EVENKEEL_PANEL_REPORT || undefined;
}

/** Makes this process the task's, whatever it was launched as. */
export function becomeTask(pointer: Pointer): void {
  const { recordFile, policy } = readLaunch(pointer.task) ?? {};
  Object.assign(claimAssignment(), { task: pointer.task, recordFile, reopened: pointer });
  if (policy) process.env.EVENKEEL_POLICY = policy;
}

/** For a host that a task's agent has started, such as a Pi subagent: that task, while the same host has it. */
export function parentTask(): string | undefined {
  const { EVENKEEL_CLAIMED_TASK: task, EVENKEEL_CLAIMED_BY: claimedBy } = process.env;
  if (!task || !isSafeName(task) || claimedBy === claimant()) return undefined;
  const owner = readTaskState(task)?.owner;
  return owner && claimant(owner.id) === claimedBy && isAlive(owner.id) ? task : undefined;
}
