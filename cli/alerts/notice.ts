// A command that sees a task in need raises the alert that the task's own session could not.
import { findPolicy, loadPolicy } from "../../shared/policy/load.ts";
import { incidentOf, raise } from "../../shared/session/incident.ts";
import { recordPath } from "../../shared/state/paths.ts";
import { validPointer } from "../../shared/state/pointer.ts";
import { attempt } from "../../shared/state/read.ts";
import { readRecord } from "../../shared/state/record.ts";
import type { TaskStatus } from "../status/tasks.ts";

export async function noticeIncidents(tasks: TaskStatus[]): Promise<void> {
  for (const { task, state, named } of tasks.filter(({ attention }) => attention)) {
    const pointer = validPointer(task);
    const record = readRecord(pointer?.recordFile ?? recordPath(task));
    // The session itself gives a dialog a moment to be answered.
    const incident = named && record && state !== "blocked" && incidentOf(record, state, Date.now());
    if (!incident) continue;
    const policy = await loadPolicy(pointer?.policy ?? findPolicy());
    attempt(() => raise(task, record, state, policy));
  }
}
