// Taking a task over.

import { type Lock, readLock, takeLock } from "../../shared/state/lock.ts";
import { panelOfTask } from "../../shared/state/panel.ts";
import { taskPath } from "../../shared/state/paths.ts";
import { presenceOf, thisProcess } from "../../shared/state/processes.ts";
import type { ProcessId } from "../../shared/state/schema.ts";
import { ownersOf } from "../../shared/task/owners.ts";
import { oneLine } from "../../shared/text/text.ts";
import { Refusal } from "../command.ts";

function inUse(task: string, pid?: number): Refusal {
  const owner = `its owner${pid ? ` (pid ${pid})` : ""} is still alive`;
  return new Refusal(
    3,
    `task ${task} is in use: ${owner}. Let it finish, or run \`evenkeel stop ${task}\`; \`evenkeel status ${task}\` shows what it is doing.`,
  );
}

export function outOfSight(task: string, { pid, start }: ProcessId): Refusal {
  const owner = `its owner (pid ${pid} on ${oneLine(start.split("@")[1] ?? "this machine")}) cannot be seen from here, and may still be alive`;
  return new Refusal(
    3,
    `task ${task} is kept as it is: ${owner}. Run this command where the owner ran, or add --assume-dead if you know that it has gone.`,
  );
}

/** Refuses while the task may have an owner. Reads only: the result is for `claim`, once all else has been checked. */
export function requireVacant(task: string, assumeDead = false): Lock {
  const lock = readLock(taskPath(task, "lock"));
  const owners = ownersOf(task, lock);
  const alive = owners.find((owner) => presenceOf(owner) === "alive");
  const unseen = owners.find((owner) => presenceOf(owner) === "unknown");
  if (alive) throw inUse(task, alive.pid);
  if (unseen && !assumeDead) throw outOfSight(task, unseen);
  return lock;
}

/** Of the commands that found the task vacant, exactly one gets past this. */
export function claim(task: string, vacant: Lock): Lock {
  const lock = takeLock(vacant, thisProcess());
  if (!lock) throw inUse(task);
  return lock;
}

export function refuseMember(task: string): void {
  const panel = panelOfTask(task);
  if (panel)
    throw new Refusal(3, `${task} runs only under its panel's guard. Use \`evenkeel panel advance ${panel} --retry\`.`);
}
