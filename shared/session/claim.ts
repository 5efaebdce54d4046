// A task's session file is that task's, however it was opened: by `resume`, by a pane manager or by hand.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Host } from "../hosts/host.ts";
import { optionValues } from "../hosts/launch-line.ts";
import { refuseToRun } from "../hosts/notify.ts";
import { processState } from "../process-state.ts";
import { readLock, takeLock } from "../state/lock.ts";
import { taskPath } from "../state/paths.ts";
import { taskOfFile, validPointer } from "../state/pointer.ts";
import { isAnotherLiveProcess, thisProcess } from "../state/processes.ts";
import { attempt, realPath } from "../state/read.ts";
import { becomeTask, claimAssignment, LAUNCH_FLAG } from "../task/assignment.ts";
import { ownersOf } from "../task/owners.ts";
import { reportTo } from "../task/store.ts";
import { oneLine } from "../text/text.ts";
import type { FollowedPolicy } from "./policy.ts";

function ownedBy(task: string, pid: number | undefined): string {
  return `this session belongs to task ${task}, whose owner${pid ? ` (pid ${pid})` : ""} may still be alive. \`evenkeel status ${task}\` shows what it is doing.`;
}

/** Whether `evenkeel run` or `resume` started this process. One that a terminal has restored has only the flag. */
export function isLaunched(task: string): boolean {
  return optionValues(`--${LAUNCH_FLAG}`).includes(task) && claimAssignment().task === task;
}

/** Ends a host that would not be the task that was meant. Its launcher's task is left with the reason. */
export function refuseLaunch(task: string, reason: string): never {
  const failure = { is: "failed", kind: "refused", error: oneLine(reason, 400) } as const;
  if (isLaunched(task)) attempt(() => reportTo(task, { type: "not-started", failure }));
  refuseToRun(reason);
}

/** If a second writer has gone on with a conversation in another file, omp opens that one, which nothing has checked. */
function refuseAnotherFile({ profile }: Host, file: string | undefined): void {
  const { task } = claimAssignment();
  const checked = optionValues(profile.resumeFlag).at(-1);
  if (!task || !isLaunched(task) || !checked || !file || realPath(resolve(file)) === realPath(checked)) return;
  refuseLaunch(
    task,
    `another process went on with this conversation in ${file}, and the host would open that in place of ${checked}. To go on from there, run \`evenkeel adopt ${task} ${file}\`. To keep the task's own, move that file out of its folder.`,
  );
}

/** Takes the task, or says why not. */
function take(task: string): string | undefined {
  // A launcher has taken the lock already, for a process that may be a wrapper around this one.
  const lock = isLaunched(task) ? undefined : readLock(taskPath(task, "lock"));
  const rival = ownersOf(task, lock).find(isAnotherLiveProcess);
  if (rival) return ownedBy(task, rival.pid);
  return lock && attempt(() => takeLock(lock, thisProcess()) === undefined) ? ownedBy(task, undefined) : undefined;
}

export function claimByFile(host: Host, policy: FollowedPolicy): void {
  host.onSession(async (ctx) => {
    const file = ctx.sessionManager.getSessionFile();
    const { task: own } = claimAssignment();
    processState("first-session", () => [refuseAnotherFile(host, file)]);
    const task = file && existsSync(file) ? taskOfFile(resolve(file)) : undefined;
    if (!task || (task === own && validPointer(task)?.owner?.start === thisProcess().start)) return;
    const objection = take(task);
    if (objection) refuseToRun(objection);
    const pointer = validPointer(task);
    if (!pointer || isLaunched(task)) return;
    becomeTask(pointer);
    await policy.refresh(ctx);
  });
  host.vetoSwitch((_, file) => {
    const task = taskOfFile(resolve(file));
    const { task: own } = claimAssignment();
    if (!task || task === own) return undefined;
    return own
      ? `that session belongs to task ${task}, and this is task ${own}. Open it with \`evenkeel resume ${task}\`.`
      : take(task);
  });
}
