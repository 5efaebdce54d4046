// A host that `evenkeel run` has started through a wrapper, which may clear its variables and hide files from it.
import { accessSync, constants } from "node:fs";
import { optionValues } from "../hosts/launch-line.ts";
import { taskPath } from "../state/paths.ts";
import { LAUNCHER_VARIABLE, thisProcess } from "../state/processes.ts";
import { succeeds } from "../state/read.ts";
import { LAUNCH_FLAG, LAUNCHER_FLAG } from "../task/assignment.ts";
import { readLaunch } from "../task/launch.ts";
import { readTaskState } from "../task/store.ts";

export function isWrapped(): boolean {
  return process.env[LAUNCHER_VARIABLE] !== undefined;
}

function restoreVariables(task: string): void {
  const { env } = process;
  const { policy, recordFile } = readLaunch(task) ?? {};
  env.EVENKEEL_TASK = task;
  if (policy) env.EVENKEEL_POLICY = policy;
  if (recordFile) env.EVENKEEL_LIVE_MODEL_FILE = recordFile;
}

/** Makes this process the one that its launcher awaits. Returns why it must not run, if it must not. */
export function joinLauncher(): string | undefined {
  const launcher = optionValues(`--${LAUNCHER_FLAG}`).at(-1);
  const task = optionValues(`--${LAUNCH_FLAG}`).at(-1);
  if (!launcher || !task) return undefined;
  process.env[LAUNCHER_VARIABLE] = launcher;
  const owner = readTaskState(task)?.owner;
  if (!owner || !succeeds(() => accessSync(taskPath(task), constants.W_OK)))
    return `its wrapper does not let it write ${taskPath(task)}`;
  // A host may outlive a wrapper that is killed, and a terminal may restore it without one.
  const isAwaited = owner.launcher?.start === launcher || owner.id.start === thisProcess().start;
  if (!isAwaited)
    return `no launcher awaits this host. Run \`evenkeel resume ${task}\`, which goes through its wrapper.`;
  restoreVariables(task);
  const policy = process.env.EVENKEEL_POLICY;
  return policy && !succeeds(() => accessSync(policy, constants.R_OK)) ? `its wrapper hides ${policy}` : undefined;
}
