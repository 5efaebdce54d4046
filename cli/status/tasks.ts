// Each task as `status` shows it.

import type { Facts, Label } from "../../shared/state/record.ts";
import { recordFacts } from "../../shared/task/record-facts.ts";
import { hasLeft, NOBODY } from "../../shared/task/state.ts";
import { oneLine, timestamp } from "../../shared/text/text.ts";
import { endingOf } from "./last-words.ts";
import { type ObservedTask, observeTasks, type Query } from "./observe.ts";

export interface TaskStatus
  extends Partial<
    Pick<
      Facts,
      | "recorded"
      | "drift"
      | "reason"
      | "until"
      | "error"
      | "notice"
      | "host"
      | "kind"
      | "since"
      | "activity"
      | "progress"
    >
  > {
  task: string;
  state: Label;
  model: string;
  /** For a dead task, the state that it was in. */
  was?: string;
  /** Its work was cut off, and has not gone on since. */
  interrupted: boolean;
  /** What is wrong with the policy. */
  problem?: string;
  /** Why the session cannot be resumed. */
  session?: string;
  file?: string;
  directory?: string;
  pid?: number;
  /** Null if the owner cannot be seen from here. */
  alive: boolean | null;
  updated?: string;
  /** False for a session that is listed under its own id. */
  named: boolean;
  /** Why its last alert was not sent. */
  alertError?: string;
  /** Its work, as it is now, has passed its check. */
  verified: boolean;
  /** For a stalled task, the call that has no result. */
  openCall?: string;
  /** A person must act. */
  attention: boolean;
  /** The command to start from. */
  next?: string;
}

const URGENCY: Label[] = [
  "blocked",
  "failed",
  "stalled",
  "dead",
  "unknown",
  "waiting",
  "working",
  "queued",
  "idle",
  "stopped",
  "ended",
];

/** A host can write its state, so no text from it is taken to be one clean line. */
function cleaned(facts: Facts): Facts {
  return Object.fromEntries(Object.entries(facts).map(([key, text]) => [key, text && oneLine(text, 400)])) as Facts;
}

export function statusOf(observed: ObservedTask): TaskStatus {
  const { task, stored, state, label, presence, pointer, session, attention, next } = observed;
  const facts = cleaned(recordFacts(state));
  const {
    was,
    model = "unknown",
    recorded,
    drift,
    reason,
    until,
    error,
    problem,
    notice,
    kind,
    activity,
    progress,
  } = facts;
  const updatedAt = Math.max(stored.since, stored.progress.at);
  return {
    task,
    state: label,
    was,
    interrupted: state.work.is === "cut_off" || (state.work.is === "queued" && hasLeft(state.owner)),
    ...{ model, recorded, drift, reason, until, error, problem, notice, session },
    file: pointer?.file,
    directory: pointer?.cwd ?? facts.cwd,
    named: !facts.cwd,
    kind,
    // Of a death that nothing has recorded, all that is known is the last sign of life.
    since: new Date(state.owner.is === stored.owner.is ? state.since : updatedAt).toISOString(),
    activity,
    progress,
    alertError: state.alerts.error && oneLine(state.alerts.error),
    host: facts.host ?? pointer?.host,
    pid: state.owner.id.start === NOBODY.start ? undefined : state.owner.id.pid,
    alive: presence === "unknown" ? null : presence === "alive",
    updated: timestamp(updatedAt),
    verified: state.work.is === "done" && state.check?.result === "passed",
    openCall: label === "stalled" ? endingOf(observed).openCall : undefined,
    attention,
    next,
  };
}

/** Worth knowing, and needing nobody. */
export function hasNotice({ state, drift, notice, interrupted, attention, alertError }: TaskStatus): boolean {
  const isOver = state === "ended" || state === "dead" || state === "stopped";
  const passesByItself = state === "waiting" || (interrupted && !attention);
  return passesByItself || Boolean(alertError) || (!isOver && Boolean(drift || notice));
}

function rankOf(status: TaskStatus): number {
  return (status.attention ? 0 : hasNotice(status) ? 1 : 2) * URGENCY.length + URGENCY.indexOf(status.state);
}

export function byUrgency(a: TaskStatus, b: TaskStatus): number {
  return rankOf(a) - rankOf(b) || (a.task < b.task ? -1 : 1);
}

/** The most urgent first. */
export function statusesOf(tasks: ObservedTask[]): TaskStatus[] {
  return tasks.map(statusOf).sort(byUrgency);
}

export function readTasks(query: Query): TaskStatus[] {
  return statusesOf(observeTasks(query));
}
