// A command that looks at tasks records what their own hosts could not, and sees that their alerts are sent.
import { findPolicy, lastSoundPolicy, loadPolicy, type Policy } from "../../shared/policy/load.ts";
import { queuedAlerts } from "../../shared/state/alerts.ts";
import { succeeds } from "../../shared/state/read.ts";
import type { Incident } from "../../shared/task/incidents.ts";
import { readLaunch } from "../../shared/task/launch.ts";
import { unreportedExit } from "../../shared/task/owners.ts";
import { alertFor, type IncidentAlert, sendUnstored, startSender } from "../../shared/task/raise.ts";
import { updateTask } from "../../shared/task/store.ts";
import { NOT_WRITTEN } from "../sessions/inspect.ts";
import type { ObservedTask } from "../status/observe.ts";
import { progressOf } from "./unstored.ts";

/** The identities of the alerts that this process has handed straight to a sender. */
const handedOver = new Set<string>();

/** Records a death, and puts new incidents in the history. Returns false if the task's state cannot be written. */
export function recordWhatIsSeen({ task, stored, state, incidents }: ObservedTask): boolean {
  const unseen = incidents.filter(({ key }) => !stored.alerts.seen.includes(key));
  if (unseen.length === 0 && state.owner.is === stored.owner.is) return true;
  const seen = unseen.map((incident) => ({ type: "incident-seen", ...incident }) as const);
  const isSameOwner = ({ owner }: typeof stored): boolean => owner.id.start === stored.owner.id.start;
  return succeeds(() =>
    updateTask(task, (latest) => (isSameOwner(latest) ? [...unreportedExit(task, latest), ...seen] : [])),
  );
}

/** A mistake in the policy may be hiding its command, so the version from before the mistake serves then. */
async function alertPolicy({ task, state }: ObservedTask): Promise<Policy> {
  const file = (readLaunch(task) ?? state.facts).policy ?? findPolicy();
  const policy = await loadPolicy(file);
  const mayBeHidden = file && policy.problems.length > 0 && policy.alerts.command.length === 0;
  return (mayBeHidden && (await lastSoundPolicy(file))) || policy;
}

/** None if the task's policy has no command. */
export async function alertsFor(observed: ObservedTask, incidents: Incident[]): Promise<IncidentAlert[]> {
  const { task, state, session } = observed;
  const policy = incidents.length > 0 && !state.facts.cwd ? await alertPolicy(observed) : undefined;
  if (!policy?.alerts.command.length) return [];
  return incidents.map((incident) =>
    alertFor(task, state, incident, policy, session === NOT_WRITTEN ? undefined : session),
  );
}

export async function checkAlerts(tasks: ObservedTask[]): Promise<void> {
  const stored: IncidentAlert[] = [];
  const unstored: IncidentAlert[] = [];
  for (const observed of tasks) {
    // Nothing is held for a timer that cannot write, since it cannot restart anything either.
    const isStored = recordWhatIsSeen(observed);
    (isStored ? stored : unstored).push(...(await alertsFor(observed, [...observed.due, ...observed.held])));
  }
  if ((stored.length > 0 || queuedAlerts().length > 0) && !startSender()) unstored.push(...stored);
  const fresh = unstored.filter((alert) => !handedOver.has(alert.identity) && progressOf(alert) === "unsent");
  for (const { identity } of fresh) handedOver.add(identity);
  sendUnstored(fresh);
}
