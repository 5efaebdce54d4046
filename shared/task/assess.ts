// Everything that is said of a task, from its stored state, its owner's presence and the clock. Pure.
// `status`, the alerts and `resume --all` only ask this.
import type { Clock } from "../state/clock.ts";
import type { Presence } from "../state/processes.ts";
import type { Label } from "../state/record.ts";
import { type Incident, isPastQuiet, otherIncidents, workIncident } from "./incidents.ts";
import { storedLabel } from "./label.ts";
import { reduce } from "./reduce.ts";
import { type Restart, restartDecision } from "./restart.ts";
import { hasLeft, type TaskState } from "./state.ts";

/** A timer that ran this recently is expected to run again. */
const TIMER_ALIVE_MS = 120_000;
/** How long a crash is left to that timer before a person is told. */
const HOLD_MS = 180_000;
/** A dialog that is answered this soon had someone at it. */
const DIALOG_GRACE_MS = 2000;

/** What only a reader can know. */
export interface Observed {
  task: string;
  presence: Presence;
  clock: Clock;
  timerRanAt?: number;
  /** Why its session could not be resumed. */
  sessionProblem?: string;
  /** Why its launch could not be repeated without a person. */
  obstacle?: string;
  /** Whether `resume --continue` would refuse it as things are. */
  isRefused?: boolean;
  /** The panel that it is a member of. */
  panel?: string;
}

export interface Assessment {
  /** With the death of an owner that could not report it. */
  state: TaskState;
  label: Label;
  /** A person must act. */
  attention: boolean;
  /** Those that are true now, told or not. */
  incidents: Incident[];
  /** Those that a person is to be told of now, and those that wait to see whether they pass. */
  due: Incident[];
  held: Incident[];
  restart: Restart | undefined;
  /** The command to start from. */
  next: string | undefined;
}

function labelOf(state: TaskState, { presence, clock }: Observed): Label {
  const { work, progress } = state;
  const label = storedLabel(state);
  if (hasLeft(state.owner) || label === "failed" || label === "stopped") return label;
  if (presence === "unknown") return "unknown";
  const awaitsStdin = label === "queued" && progress.activity === "stdin";
  if (label !== "working" && label !== "waiting" && !awaitsStdin) return label;
  const quietSince = Math.max(progress.uptimeMs, work.is === "waiting" ? work.untilUptimeMs : 0);
  return isPastQuiet(state, quietSince, clock.uptimeMs) ? "stalled" : label;
}

function isLeftToTimer({ since }: TaskState, restart: Restart | undefined, { clock, timerRanAt }: Observed): boolean {
  if (!restart || restart.action === "leave" || timerRanAt === undefined) return false;
  const isInTime = restart.action !== "wait" || restart.until < since + HOLD_MS;
  const hasTimer = timerRanAt > since - TIMER_ALIVE_MS && timerRanAt < clock.at + TIMER_ALIVE_MS;
  return isInTime && hasTimer && Math.abs(clock.at - since) < HOLD_MS;
}

/** Where a resume would be refused, or would only loop again, `report` says why, and what to do first. */
function nextCommand(state: TaskState, label: Label, attention: boolean, observed: Observed): string | undefined {
  const { task, panel, sessionProblem, isRefused } = observed;
  const { work, owner, facts, alerts } = state;
  if (panel) return `evenkeel panel status ${panel}`;
  if (facts.problem && !hasLeft(owner)) return "evenkeel check";
  if (facts.cwd) return label === "dead" ? `evenkeel retire ${task} --force` : undefined;
  if (sessionProblem || (work.is === "failed" && work.kind === "loop")) return `evenkeel report ${task}`;
  if (hasLeft(owner) && work.is !== "done")
    return isRefused ? `evenkeel report ${task}` : `evenkeel resume ${task} --continue`;
  if (label === "stalled") return `evenkeel stop ${task}`;
  if (alerts.error) return "evenkeel check --alert";
  if (facts.notice) return `evenkeel status ${task}`;
  return attention || hasLeft(owner) ? `evenkeel report ${task}` : undefined;
}

export function assess(stored: TaskState, observed: Observed): Assessment {
  const { presence, clock, sessionProblem } = observed;
  const state = presence === "dead" ? reduce(stored, { type: "exited" }, clock) : stored;
  const label = labelOf(state, observed);
  const restart = restartDecision(state, observed, clock.at);
  const ofWork = workIncident(state, label, clock.uptimeMs);
  // The alert for the work also says what is wrong with the session.
  const all = ofWork ? [ofWork, ...otherIncidents(state, undefined)] : otherIncidents(state, sessionProblem);
  const incidents = label === "stopped" ? [] : all;

  const untold = incidents.filter(({ key }) => !state.alerts.told.includes(key));
  const isWithTimer = ofWork !== undefined && untold.includes(ofWork) && isLeftToTimer(state, restart, observed);
  const isNewDialog = label === "blocked" && Math.abs(clock.at - state.since) < DIALOG_GRACE_MS;
  const held = untold.filter((one) => one === ofWork && (isWithTimer || isNewDialog));
  // A session with no task name has a person at it.
  const due = state.facts.cwd ? [] : untold.filter((one) => !held.includes(one));

  const needsPerson = (one: Incident): boolean =>
    one.event === "substituted" ? state.facts.drift === "other" : !(one === ofWork && isWithTimer);
  const attention = incidents.some(needsPerson);
  return {
    state,
    label,
    attention,
    incidents,
    due,
    held,
    restart,
    next: nextCommand(state, label, attention, observed),
  };
}
