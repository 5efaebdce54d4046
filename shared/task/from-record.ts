// The state of a task that has no state.json, from the files of earlier releases: the record, the `interrupted` copy
// of an earlier record, the markers in told/, and the last error of its alert.
import type { Clock } from "../state/clock.ts";
import { statePath, taskPath } from "../state/paths.ts";
import type { Pointer } from "../state/pointer.ts";
import { listFolder, readText } from "../state/read.ts";
import { type LiveRecord, readRecord } from "../state/record.ts";
import { oneLine } from "../text/text.ts";
import { otherIncidents, workIncident } from "./incidents.ts";
import { storedLabel } from "./label.ts";
import { NOBODY, newTask, type Outcome, type Owner, type TaskState, type Work } from "./state.ts";

function failureIn({ error = "unknown error", kind, reason, until }: LiveRecord): Outcome {
  return { is: "failed", error, kind, reason, retryAt: Date.parse(until ?? "") || undefined };
}

/** What stood from before the record's process opened the session. */
function earlierOutcome(interrupted: LiveRecord | undefined): Outcome {
  if (!interrupted) return { is: "done" };
  return interrupted.state === "failed" ? failureIn(interrupted) : { is: "cut_off", was: "working" };
}

function workIn(record: LiveRecord, interrupted: LiveRecord | undefined, clock: Clock): Work {
  const { state, was = "working", kind, reason } = record;
  const until = Date.parse(record.until ?? "") || clock.at;
  switch (state) {
    case "idle":
    case "ended":
      return earlierOutcome(interrupted);
    case "dead":
      return was === "idle" ? earlierOutcome(interrupted) : { is: "cut_off", was };
    case "failed":
      return failureIn(record);
    case "stopped":
      return { is: "stopped" };
    case "waiting":
      return { is: "waiting", until, untilUptimeMs: clock.uptimeMs + until - clock.at, kind, reason };
    default:
      return { is: "running" };
  }
}

function ownerIn({ state, owner: id }: LiveRecord): Owner {
  if (state === "ended") return { is: "exited", id };
  return { is: state === "dead" ? "killed" : "open", id };
}

/** The keys of the incidents that have a marker. Its name begins with the event and the pid. */
function toldKeys(task: string, state: TaskState, pids: (number | undefined)[]): string[] {
  const markers = listFolder(taskPath(task, "told"));
  if (markers.length === 0) return [];
  const possible = [
    workIncident(state, storedLabel(state), 0),
    workIncident(state, "stalled", 0),
    workIncident({ ...state, work: { is: "cut_off", was: "working" } }, "dead", 0),
    ...otherIncidents(state, undefined),
  ];
  const isMarked = (event: string): boolean =>
    pids.some((pid) => markers.some((name) => name.startsWith(`${event}-${pid}-`)));
  return possible.flatMap((incident) => (incident && isMarked(incident.event) ? incident.key : []));
}

export function stateFromRecord(
  task: string,
  record: LiveRecord,
  pointer: Pointer | undefined,
  clock: Clock,
): TaskState {
  const { host, model, recorded, drift, kind, reason, until, notice, problem, session, cwd, quiet } = record;
  const interrupted = readRecord(taskPath(task, "interrupted"));
  const work = workIn(record, interrupted, clock);
  const since = Date.parse(record.since ?? record.updated ?? "") || clock.at;
  const progressAt = Date.parse(record.progress ?? "") || since;
  const state: TaskState = {
    ...newTask(clock),
    isFromRecord: true,
    work,
    owner: ownerIn(record),
    mode: pointer?.mode,
    since,
    progress: {
      at: progressAt,
      uptimeMs: clock.uptimeMs + progressAt - clock.at,
      activity: record.activity ?? "model",
    },
    isBlocked: record.state === "blocked",
    facts: {
      ...{ host, model, recorded, drift, notice, problem, session, cwd },
      ...(drift && { kind, reason, until }),
      pointer: record.pointer,
      quietSeconds: Number(quiet) || 0,
    },
  };
  state.alerts.substitute = drift === "other" ? model : undefined;
  const told = toldKeys(task, state, [record.owner.pid, interrupted?.owner.pid]);
  const error = oneLine(readText(statePath("alerts", "errors", task)) ?? "") || undefined;
  return { ...state, alerts: { ...state.alerts, seen: told, told, error } };
}

/** With no record either, nothing shows that the task has finished. */
export function stateOfUnknownTask(pointer: Pointer | undefined, since: number, clock: Clock): TaskState {
  return {
    ...newTask(clock),
    isFromRecord: true,
    work: { is: "cut_off", was: "working" },
    owner: { is: "killed", id: pointer?.owner ?? NOBODY },
    mode: pointer?.mode,
    since,
    facts: { host: pointer?.host, reason: "its record is missing or damaged", quietSeconds: 0 },
  };
}
