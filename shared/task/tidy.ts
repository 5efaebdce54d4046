// Deletes what would otherwise pile up with the weeks.

import { rmSync, statSync } from "node:fs";
import { isSafeName, recordPath, statePath, taskPath } from "../state/paths.ts";
import { deleteOldPayments } from "../state/payments.ts";
import { presenceOf } from "../state/processes.ts";
import { attempt, listFolder } from "../state/read.ts";
import { deleteExpired, KEPT_DAYS } from "../state/retired.ts";
import { TIMER_NAMESPACES } from "../state/timer.ts";
import { DAY_MS } from "../text/time.ts";
import { readTaskState } from "./store.ts";

/** A session with no task name removes its own folder, unless it is killed. */
const UNNAMED_DAYS = 7;

function isOlder(file: string, days: number, now: number): boolean {
  return now - (attempt(() => statSync(file, { throwIfNoEntry: false })?.mtimeMs) ?? now) > days * DAY_MS;
}

function isDeadAndUnnamed(name: string): boolean {
  const state = readTaskState(name);
  return state?.facts.cwd !== undefined && presenceOf(state.owner.id) === "dead";
}

export function deleteOldFiles(now: number): void {
  deleteExpired(now);
  deleteOldPayments(now);
  const old = listFolder(statePath("tasks")).filter(
    (name) => isSafeName(name) && isOlder(recordPath(name), UNNAMED_DAYS, now),
  );
  for (const name of old.filter(isDeadAndUnnamed)) rmSync(taskPath(name), { recursive: true, force: true });
  const boots = listFolder(statePath(TIMER_NAMESPACES)).map((boot) => statePath(TIMER_NAMESPACES, boot));
  for (const file of boots) if (isOlder(file, KEPT_DAYS, now)) rmSync(file, { force: true });
}
