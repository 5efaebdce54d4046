// Where this process reports to: its task if it may, and otherwise a folder under the session's own id.
import { warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { isLaunched } from "../../shared/session/claim.ts";
import { isSafeName, NAME_RULE, recordPath } from "../../shared/state/paths.ts";
import { isAnotherLiveProcess } from "../../shared/state/processes.ts";
import { readRecord } from "../../shared/state/record.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";
import { readTaskState } from "../../shared/task/store.ts";

export type Place =
  | { is: "task"; name: string; recordFile: string }
  /** A supervisor has asked for a record, and named no task. */
  | { is: "record only"; recordFile: string }
  | { is: "unnamed"; name: string; recordFile: string };

function isHeldByAnother(task: string | undefined, recordFile: string): boolean {
  if (!task) return isAnotherLiveProcess(readRecord(recordFile)?.owner);
  const owner = readTaskState(task, recordFile)?.owner;
  // While a host starts, its launcher or a wrapper stands for it.
  return !(owner?.launcher && isLaunched(task)) && isAnotherLiveProcess(owner?.id);
}

function assignedPlace(ctx: Context): Place | undefined {
  const { task, recordFile = task && recordPath(task), badName } = claimAssignment();
  if (badName) warnOnce(ctx, `EVENKEEL_TASK=${badName} is ignored: a task's name is ${NAME_RULE}.`);
  if (!recordFile) return undefined;
  if (!isHeldByAnother(task, recordFile))
    return task ? { is: "task", name: task, recordFile } : { is: "record only", recordFile };
  warnOnce(ctx, `another live process owns ${recordFile}, so this session is listed under its own id.`);
  return undefined;
}

/** A process that did not hold its task at launch takes it later only by opening the task's session. */
export function placeFor(ctx: Context, earlier: Place | undefined): Place {
  if (earlier && earlier.is !== "unnamed") return earlier;
  const assigned = earlier && !claimAssignment().reopened ? undefined : assignedPlace(ctx);
  const id = ctx.sessionManager.getSessionId();
  const name = isSafeName(id) ? id : `pid-${process.pid}`;
  return assigned ?? { is: "unnamed", name, recordFile: recordPath(name) };
}
