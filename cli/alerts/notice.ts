// A command that sees a task in need raises the alert that the task's own session could not.
import { findPolicy, lastSoundPolicy, loadPolicy, type Policy } from "../../shared/policy/load.ts";
import { incidentOf, raise } from "../../shared/session/incident.ts";
import { readLock } from "../../shared/state/lock.ts";
import { recordPath, taskPath } from "../../shared/state/paths.ts";
import { validPointer } from "../../shared/state/pointer.ts";
import { attempt } from "../../shared/state/read.ts";
import { type LiveRecord, readRecord } from "../../shared/state/record.ts";
import type { TaskStatus } from "../status/tasks.ts";

/** A host that was killed as it started has left only its lock. */
function recordOfStarter(task: string): LiveRecord | undefined {
  const { holder } = readLock(taskPath(task, "lock"));
  return holder && { state: "working", owner: holder };
}

/** Undefined while a mistake in the policy may be hiding its command. The incident is then told once that is mended. */
async function alertsOf(file: string | undefined): Promise<Policy["alerts"] | undefined> {
  const { alerts, problems } = await loadPolicy(file);
  return file && problems.length > 0 && alerts.command.length === 0 ? (await lastSoundPolicy(file))?.alerts : alerts;
}

export async function noticeIncidents(tasks: TaskStatus[]): Promise<void> {
  for (const { task, state, named } of tasks.filter(({ attention }) => attention)) {
    const pointer = validPointer(task);
    const record = readRecord(pointer?.recordFile ?? recordPath(task)) ?? recordOfStarter(task);
    // The session itself gives a dialog a moment to be answered, and a failure from before its launch has been told.
    const isOurs = state !== "blocked" && (state !== "failed" || record?.state === "failed");
    const incident = named && record && isOurs && incidentOf(record, state, Date.now());
    const alerts = incident && (await alertsOf(pointer?.policy ?? findPolicy()));
    if (alerts) attempt(() => raise(task, record, state, alerts));
  }
}
