// A task's next state, from its state and one event. Pure.

import type { Clock } from "../state/clock.ts";
import type { Mode, ProcessId } from "../state/schema.ts";
import { checkAtLaunch, checkAtRun, checked, checking } from "./check.ts";
import type { Exited, Launched, TaskEvent, Waiting } from "./events.ts";
import { outcomeOfExit, wasKilled } from "./exit.ts";
import { storedLabel } from "./label.ts";
import { isAtLimit } from "./limits.ts";
import { isHeadless } from "./mode.ts";
import { withTimeCounted, withUsageCounted } from "./spent.ts";
import {
  type Failure,
  hasLeft,
  isOutcome,
  NOBODY,
  type Outcome,
  type SessionFacts,
  type Starting,
  type TaskState,
  type Work,
} from "./state.ts";

const MOST_KEYS = 20;
const MOST_CALLS = 50;
/** What stands of queued work while a person looks at its session. */
const CUT_OFF_IN_QUEUE: Outcome = { is: "cut_off", was: "queued" };

function withNewest(list: string[], item: string, most: number): string[] {
  return list.includes(item) ? list : [...list, item].slice(-most);
}

/** New work restarts the time towards a stall. */
function withWork(state: TaskState, work: Work, activity: string, clock: Clock): TaskState {
  return state.owner.is === "stopping" ? state : { ...state, work, progress: { ...clock, activity } };
}

/** Earlier restarts no longer count against the task, and its next trouble is a new incident. */
function withFreshStart(state: TaskState): TaskState {
  const { restarts, alerts } = state;
  return {
    ...state,
    restarts: { ...restarts, withoutProgress: 0 },
    alerts: { ...alerts, episode: alerts.episode + 1 },
  };
}

function withRestartCounted(state: TaskState, clock: Clock): TaskState {
  const { restarts } = state;
  return { ...state, restarts: { ...restarts, withoutProgress: restarts.withoutProgress + 1, lastAt: clock.at } };
}

function exited(state: TaskState, exit: Exited, clock: Clock): TaskState {
  const { owner, work, check } = state;
  // The host and its launcher both report an exit. The second report can only add that the code was not 0.
  const mayAddCode = owner.is === "exited" && work.is === "done" && !wasKilled(exit);
  if (hasLeft(owner) && !mayAddCode) return state;
  const outcome = outcomeOfExit(state, exit, clock.at);
  if (check && outcome.is === "done" && (work.is === "exiting" || work.is === "checking"))
    return checking({ ...state, isBlocked: false }, check.launcher, clock);
  // A person has had the last word in a session that is not headless, and its check is still to pass.
  const isUnchecked = outcome.is === "done" && check !== undefined && check.result !== "passed";
  const staysQueued = work.is === "queued" && outcome.is === "cut_off";
  return {
    ...state,
    work: isUnchecked ? { is: "stopped" } : staysQueued ? work : outcome,
    since: work.is === "queued" ? clock.at : state.since,
    owner: { is: wasKilled(exit) ? "killed" : "exited", id: owner.id },
    lastRun: exit.cap && state.lastRun ? "unfinished" : state.lastRun,
    isBlocked: false,
    outage: undefined,
  };
}

function launched(earlier: TaskState, launch: Launched, clock: Clock): TaskState {
  const { launcher, expectsRun, isByTimer, mode, facts, activity } = launch;
  // The launcher holds the task's lock, so the earlier owner has gone.
  const state = reduce(earlier, { type: "exited" }, clock);
  if (isByTimer && state.work.is === "stopped") return state;
  const isFirst = state.owner.id.start === NOBODY.start && state.work.is === "done";
  const queued = state.work.is === "queued" ? state.work.next : undefined;
  const before =
    isOutcome(state.work) && !isFirst ? state.work : queued && (expectsRun ? queued.before : CUT_OFF_IN_QUEUE);
  const start: Starting = { is: "starting", isHeadless: isHeadless({ mode }), expectsRun, isByTimer, before };
  const starting: TaskState = {
    ...state,
    work: launch.isQueued ? { is: "queued", next: start } : start,
    owner: { is: "starting", id: launcher, launcher },
    mode: expectsRun || isFirst ? mode : state.mode,
    progress: { ...clock, activity },
    toolProcesses: [],
    facts: { ...facts, pointer: state.facts.pointer },
    check: checkAtLaunch(state, launch, before),
    launchedAt: isByTimer || queued ? state.launchedAt : clock.at,
  };
  // To be put back in the queue is no restart, and an engine's try before a stated reset uses none up.
  const isEarly = before?.is === "failed" && (before.retryAt ?? 0) > clock.at;
  if (isByTimer) return queued || isEarly ? starting : withRestartCounted(starting, clock);
  if (!expectsRun) return starting;
  return withFreshStart({ ...starting, unapprovedTool: undefined, alerts: { ...state.alerts, substitute: undefined } });
}

/** The same host has gone to another session, or has reloaded its extensions. */
function switchedSession(state: TaskState, mode: Mode): TaskState {
  const endsRun = !isHeadless({ mode }) && (state.work.is === "running" || state.work.is === "waiting");
  return { ...state, work: endsRun ? { is: "aborted" } : state.work, isBlocked: false };
}

function opened(earlier: TaskState, host: ProcessId, mode: Mode, clock: Clock): TaskState {
  const { owner, facts } = earlier;
  if (owner.is === "stopping") return { ...earlier, owner: { is: "stopping", id: host } };
  if (owner.is === "open" && owner.id.pid === host.pid && owner.id.start === host.start)
    return switchedSession(earlier, mode);
  // A host that evenkeel did not start is its own launcher.
  const own: Launched = {
    type: "launched",
    launcher: host,
    mode,
    expectsRun: false,
    isByTimer: false,
    facts,
    activity: "starting",
  };
  const state: TaskState = {
    ...(owner.is === "starting" ? earlier : launched(earlier, own, clock)),
    owner: { is: "open", id: host },
  };
  const { work } = state;
  if (work.is !== "starting" || work.expectsRun) return state;
  if (isHeadless({ mode }))
    return { ...state, mode: work.before ? state.mode : mode, work: { ...work, isHeadless: true } };
  return { ...state, work: work.before ?? { is: "done" } };
}

function withFacts(state: TaskState, facts: SessionFacts): TaskState {
  const substitute = facts.drift === "other" ? facts.model : state.alerts.substitute;
  return { ...state, facts, alerts: { ...state.alerts, substitute } };
}

function run(state: TaskState, mode: Mode, clock: Clock): TaskState {
  if (state.work.is === "running" || state.owner.is === "stopping") return state;
  const check = checkAtRun(state);
  const running = withWork({ ...state, mode, check, lastRun: "unfinished" }, { is: "running" }, "model", clock);
  // A run that no launch and no timer has asked for is a person's.
  const isNewWork = isOutcome(state.work) || (state.work.is === "starting" && !state.work.expectsRun);
  return isNewWork ? withFreshStart({ ...running, unapprovedTool: undefined }) : running;
}

function progressed(state: TaskState, activity: string, agoMs: number, clock: Clock): TaskState {
  const { work, progress } = state;
  const moment = { at: clock.at - agoMs, uptimeMs: clock.uptimeMs - agoMs };
  const latest = moment.uptimeMs > progress.uptimeMs ? moment : progress;
  return { ...state, progress: { ...latest, activity: work.is === "running" ? activity : progress.activity } };
}

function waiting(state: TaskState, event: Waiting, clock: Clock): TaskState {
  const { work } = state;
  const { until, kind, reason, className } = event;
  if (work.is === "waiting" && work.until === until && work.reason === reason) return state;
  if (isOutcome(work)) return state;
  const outage = {
    className,
    sinceUptimeMs: state.outage?.sinceUptimeMs ?? clock.uptimeMs,
    mayNeedPerson: event.mayNeedPerson || state.outage?.mayNeedPerson === true,
    isAtSpendingCap: kind === "spending_cap" || undefined,
  };
  const untilUptimeMs = clock.uptimeMs + until - clock.at;
  return withWork({ ...state, outage }, { is: "waiting", until, untilUptimeMs, kind, reason }, "wait", clock);
}

function callFinished(state: TaskState, digest: string | undefined): TaskState {
  const { restarts } = state;
  if (!digest || restarts.withoutProgress === 0 || restarts.calls.includes(digest)) return state;
  return withFreshStart({ ...state, restarts: { ...restarts, calls: withNewest(restarts.calls, digest, MOST_CALLS) } });
}

function unapproved(tool: string): Outcome {
  return {
    is: "failed",
    kind: "approval",
    error: `its last call of ${tool} needed an approval, and nobody could give one`,
  };
}

function settled(earlier: TaskState, reported: Outcome, mode: Mode, clock: Clock): TaskState {
  const { owner, unapprovedTool } = earlier;
  if (owner.is === "stopping" || isAtLimit(earlier.work)) return earlier;
  const outcome = reported.is === "done" && unapprovedTool ? unapproved(unapprovedTool) : reported;
  const isAnswered = outcome.is === "done";
  const state: TaskState = {
    ...(isAnswered ? withFreshStart(earlier) : earlier),
    lastRun: isAnswered ? "answered" : earlier.lastRun,
    outage: undefined,
  };
  return withWork(state, isHeadless({ mode }) ? { is: "exiting", outcome } : outcome, "exiting", clock);
}

/** A session that has a person at it stays open. */
function limitMet(state: TaskState, failure: Failure): TaskState {
  const { owner, mode } = state;
  if (owner.is !== "open") return state;
  return { ...state, work: failure, owner: isHeadless({ mode }) ? { ...owner, is: "stopping" } : owner };
}

function stop(state: TaskState): TaskState {
  const { owner, work } = state;
  if (hasLeft(owner)) return work.is === "done" ? state : { ...state, work: { is: "stopped" } };
  return { ...state, work: { is: "stopped" }, owner: { ...owner, is: "stopping" }, outage: undefined };
}

function next(state: TaskState, event: TaskEvent, clock: Clock): TaskState {
  const { work, owner, alerts } = state;
  switch (event.type) {
    case "launched":
      return launched(state, event, clock);
    case "queued":
      return work.is === "queued" ? withWork(state, work, "queue", clock) : state;
    case "admitted":
      return work.is === "queued" ? withWork(state, work.next, "starting", clock) : state;
    case "spawned":
      if (!owner.launcher) return state;
      return { ...state, owner: { ...owner, id: event.host }, progress: { ...clock, activity: "starting" } };
    case "exited":
      return exited(state, event, clock);
    case "check-started":
      if (work.is === "stopped") return state;
      return { ...checking(state, event.launcher, clock), toolProcesses: [event.process] };
    case "checked":
      return checked(state, event.failure, clock);

    case "opened":
      return opened(state, event.host, event.mode, clock);
    case "facts":
      return withFacts(state, event.facts);
    case "run":
      return hasLeft(owner) ? state : run(state, event.mode, clock);
    case "progress":
      return isOutcome(work) ? state : progressed(state, event.activity, event.agoMs, clock);
    case "dialog":
      if (event.isOpen === state.isBlocked || hasLeft(owner)) return state;
      return { ...state, isBlocked: event.isOpen, progress: { ...state.progress, ...clock } };
    case "waiting":
      return waiting(state, event, clock);
    case "wait-over":
      return work.is === "waiting" ? withWork(state, { is: "running" }, "model", clock) : state;
    case "answered":
      return { ...state, outage: undefined };
    case "tool-processes":
      return { ...state, toolProcesses: event.processes };
    case "call-finished":
      return callFinished({ ...state, unapprovedTool: event.unapprovedTool }, event.digest);
    case "settled":
      return hasLeft(owner) ? state : settled(state, event.outcome, event.mode, clock);
    case "limit-met":
      return limitMet(state, event.failure);
    case "used":
    case "noted":
      return state;

    case "stop":
      return stop(state);
    case "prompted": {
      if (work.is !== "failed" || hasLeft(owner)) return state;
      const starting: Work = { is: "starting", isHeadless: false, expectsRun: true, isByTimer: true, before: work };
      return withWork(withRestartCounted(state, clock), starting, "starting", clock);
    }
    case "not-started":
      if (work.is === "stopped") return state;
      return { ...(event.failure.retryAt ? withRestartCounted(state, clock) : state), work: event.failure };
    case "found-finished":
      return { ...state, work: { is: "done" }, owner: { is: "exited", id: owner.id }, lastRun: "answered" };
    case "adopted":
      return { ...state, lastRun: undefined, facts: { ...state.facts, session: undefined } };

    case "incident-seen":
      return { ...state, alerts: { ...alerts, seen: withNewest(alerts.seen, event.key, MOST_KEYS) } };
    case "told":
      return { ...state, alerts: { ...alerts, told: withNewest(alerts.told, event.key, MOST_KEYS), error: undefined } };
    case "alert-error":
      return { ...state, alerts: { ...alerts, error: event.error } };
  }
}

export function reduce(state: TaskState, event: TaskEvent, clock: Clock): TaskState {
  const timed = withTimeCounted(state, event, next(state, event, clock), clock);
  const after = withUsageCounted(timed, event, clock);
  return storedLabel(after) === storedLabel(state) ? after : { ...after, since: clock.at };
}
