// Who a task belongs to, and which task a session belongs to.
import { type Lock, readLock, takeLock } from "../../shared/state/lock.ts";
import { isAlive, thisProcess } from "../../shared/state/owner.ts";
import { isWithin, recordPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { validPointer } from "../../shared/state/pointer.ts";
import { listFolder, realPath } from "../../shared/state/read.ts";
import { readRecord } from "../../shared/state/record.ts";
import { refusal } from "./candidates.ts";

function inUse(task: string, pid?: number): Error {
  const wayOut = `Let it finish, or stop it; \`evenkeel status ${task}\` shows what it is doing.`;
  return refusal(task, `task ${task} is in use: its owner${pid ? ` (pid ${pid})` : ""} is still alive`, wayOut);
}

/** Refuses while the task has a live owner. Reads only: the result is for `claim`, once all else has been checked. */
export function requireVacant(task: string): Lock {
  const lock = readLock(taskPath(task, "lock"));
  // A host started by hand holds no lock, and is known by what it wrote.
  const owner = [lock.holder, validPointer(task)?.owner, readRecord(recordPath(task))?.owner].find(isAlive);
  if (owner) throw inUse(task, owner.pid);
  return lock;
}

/** Of the commands that found the task vacant, exactly one gets past this. */
export function claim(task: string, vacant: Lock): Lock {
  const lock = takeLock(vacant, thisProcess());
  if (!lock) throw inUse(task);
  return lock;
}

export function otherTaskOf(task: string, file: string): string | undefined {
  const real = realPath(file);
  return listFolder(statePath("tasks")).find((other) => {
    if (other === task) return false;
    const pointer = validPointer(other);
    return isWithin(realPath(taskPath(other)), real) || (pointer?.task === other && realPath(pointer.file) === real);
  });
}
