// The alerts that are still to be sent. They are worked out afresh each time, so one that is no longer true is not.

import { rmSync } from "node:fs";
import { type Alert, queuedAlerts } from "../../shared/state/alerts.ts";
import { type Lock, readLock, takeLock } from "../../shared/state/lock.ts";
import { statePath } from "../../shared/state/paths.ts";
import { thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import type { IncidentAlert } from "../../shared/task/raise.ts";
import { reportTo } from "../../shared/task/store.ts";
import { DAY_MS } from "../../shared/text/time.ts";
import { type ObservedTask, observeTasks } from "../status/observe.ts";
import { alertsFor, recordWhatIsSeen } from "./check.ts";
import { markSent, progressOf } from "./unstored.ts";

export interface Pending {
  alert: Alert;
  onSent(): void;
  onFailed(error: string): void;
}

/** The cap on a day's spending is the whole machine's, so it is told once a day, however many tasks meet it. */
function spendingTold(): Lock {
  return readLock(statePath("alerts", "spending"));
}

function noteSent(incident: IncidentAlert): void {
  if (incident.alert.event === "spending") attempt(() => takeLock(spendingTold(), thisProcess()));
  noteTold(incident);
}

function noteTold(incident: IncidentAlert): void {
  if (!attempt(() => reportTo(incident.alert.task, { type: "told", key: incident.key }))) markSent(incident);
}

function noteError(task: string, error: string): void {
  attempt(() => reportTo(task, { type: "alert-error", error }));
}

/** The classes whose present wait a person has been told of, for any task. */
function toldClasses(tasks: ObservedTask[]): (string | undefined)[] {
  const isTold = ({ incidents, state }: ObservedTask): boolean =>
    incidents.some(({ event, key }) => event === "waiting" && state.alerts.told.includes(key));
  return tasks.filter(isTold).map(({ state }) => state.outage?.className);
}

function fromQueue(tasks: ObservedTask[]): Pending[] {
  return queuedAlerts().map(({ alert, file }) => ({
    alert,
    onSent: () => rmSync(file, { force: true }),
    onFailed(error) {
      if (tasks.some(({ task, incidents }) => task === alert.task && incidents.length > 0))
        noteError(alert.task, error);
      else rmSync(file, { force: true });
    },
  }));
}

/** `hasHeld`: more may become due with no further event. */
export async function pendingAlerts(): Promise<{ due: Pending[]; hasHeld: boolean }> {
  const tasks = observeTasks({});
  const told = toldClasses(tasks);
  const due = fromQueue(tasks);
  let hasHeld = false;
  for (const observed of tasks) {
    recordWhatIsSeen(observed);
    hasHeld ||= (await alertsFor(observed, observed.held)).length > 0;
    for (const incident of await alertsFor(observed, observed.due)) {
      const { alert } = incident;
      const progress = progressOf(incident);
      const isToldOfAnother =
        (alert.event === "waiting" && told.includes(alert.facts.class)) ||
        (alert.event === "spending" && Math.abs(Date.now() - spendingTold().since) < DAY_MS);
      if (progress === "being sent") hasHeld = true;
      else if (progress === "sent" || isToldOfAnother) noteTold(incident);
      else due.push({ alert, onSent: () => noteSent(incident), onFailed: (error) => noteError(alert.task, error) });
    }
  }
  return { due, hasHeld };
}
