// What the state folder says about each task.
import { existsSync, statSync } from "node:fs";
import { parseSelector, sameName } from "../../shared/models.ts";
import { deliveryErrors } from "../../shared/state/alerts.ts";
import { readLock } from "../../shared/state/lock.ts";
import { isSafeName, recordPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { type Pointer, readPointer } from "../../shared/state/pointer.ts";
import { type Presence, presenceOf, presences } from "../../shared/state/processes.ts";
import { attempt, listFolder } from "../../shared/state/read.ts";
import {
  type Facts,
  isStalled,
  type LiveRecord,
  lastState,
  readRecord,
  type State,
  wasCutOff,
} from "../../shared/state/record.ts";
import type { ProcessId } from "../../shared/state/schema.ts";
import { earlierFailure, isInterrupted } from "../../shared/state/task-files.ts";
import { oneLine } from "../../shared/text/text.ts";
import { NOT_WRITTEN, sessionProblem } from "../sessions/inspect.ts";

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
  state: State;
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
  /** A person must act. */
  attention: boolean;
}

export interface Query {
  task?: string;
  recordFile?: string;
  /** The supervisor's own record of the model. */
  recorded?: string;
}

interface Found {
  task: string;
  record?: LiveRecord;
  pointer?: Pointer;
  owner?: ProcessId;
  session?: string;
}

const NEEDS_A_PERSON: State[] = ["failed", "blocked", "stalled", "unknown"];
const URGENCY: State[] = ["blocked", "failed", "stalled", "dead", "unknown", "waiting", "working", "idle", "ended"];
/** A launcher makes the task's folder a moment before its lock. */
const NEWBORN_MS = 1000;

/** A failure stands until work goes on, however often the session has been opened since. */
function standing(task: string, record: LiveRecord | undefined): LiveRecord | undefined {
  const isAtRest = record && ["idle", "ended"].includes(lastState(record));
  const failure = isAtRest && isInterrupted(task) && earlierFailure(task);
  return failure ? { ...failure, owner: record.owner } : record;
}

function find(task: string, recordFile: string | undefined): Found | undefined {
  const inPlace = readRecord(recordFile ?? recordPath(task));
  // Most tasks that expect no pointer have none, and a failed read costs more than a look.
  const read = inPlace?.pointer || existsSync(taskPath(task, "pointer.json")) ? readPointer(task) : "missing";
  const pointer = typeof read === "string" ? undefined : read;
  const record = standing(task, (!recordFile && pointer?.recordFile && readRecord(pointer.recordFile)) || inPlace);
  if (!record && !existsSync(taskPath(task))) return undefined;
  const session = (read !== "missing" || record?.pointer) && (record?.session ?? sessionProblem(task, read));
  return {
    task,
    record,
    pointer,
    owner: record?.owner ?? pointer?.owner,
    session: session ? oneLine(session, 400) : undefined,
  };
}

/** A host that is still starting has no record of its own yet, but holds the lock. */
function starterOf({ task, record, pointer }: Found): { owner?: ProcessId; presence: Presence } | undefined {
  const { holder, turn } = readLock(taskPath(task, "lock"));
  const isNewborn = (): boolean =>
    listFolder(taskPath(task)).every((name) => name === "lock") &&
    Date.now() - (attempt(() => statSync(taskPath(task)).mtimeMs) ?? 0) < NEWBORN_MS;
  if (turn === 0 && !record && !pointer && isNewborn()) return { presence: "alive" };
  const presence = holder?.start === record?.owner.start ? "dead" : presenceOf(holder);
  return presence === "dead" ? undefined : { owner: holder, presence };
}

function stateOf(record: LiveRecord | undefined, presence: Presence): State {
  const written = record?.state ?? "working";
  if (record && presence === "alive" && isStalled(record, Date.now())) return "stalled";
  // These stand whether or not the owner is still there.
  if (written === "ended" || written === "failed" || written === "dead" || presence === "alive") return written;
  return presence;
}

function statusOf(
  { task, record, pointer, owner, session }: Found,
  presence: Presence,
  expected: string | undefined,
  alertError: string | undefined,
): TaskStatus {
  const {
    model = "unknown",
    until,
    error,
    problem,
    notice,
    host = pointer?.host,
    updated,
    kind,
    since = updated,
    activity,
    progress,
  } = record ?? {};
  const state = stateOf(record, presence);
  const recorded = expected ? oneLine(parseSelector(expected).model) : record?.recorded;
  const drift =
    record && recorded && model !== recorded && !sameName(model, recorded) ? (record.drift ?? "other") : undefined;
  const was = state === "dead" && record ? lastState(record) : undefined;
  const isCutOff = state === "dead" && (!record || wasCutOff(record));
  const interrupted = isCutOff || ((state === "dead" || state === "idle" || state === "ended") && isInterrupted(task));
  const isStuck = NEEDS_A_PERSON.includes(state) || was === "blocked";
  return {
    task,
    state,
    was,
    interrupted,
    model,
    recorded,
    drift,
    reason: record || presence !== "dead" ? record?.reason : "its record is missing or damaged",
    until,
    error,
    problem,
    notice,
    session,
    file: pointer?.file,
    directory: pointer?.cwd ?? record?.cwd,
    named: !record?.cwd,
    kind,
    since,
    activity,
    progress,
    alertError,
    host,
    pid: owner?.pid,
    alive: presence === "unknown" ? null : presence === "alive",
    updated,
    attention:
      isStuck ||
      interrupted ||
      Boolean(drift === "other" || alertError || problem || (session && session !== NOT_WRITTEN)),
  };
}

/** Worth knowing, and needing nobody. */
export function hasNotice({ state, drift, notice }: TaskStatus): boolean {
  return state === "waiting" || (state !== "ended" && state !== "dead" && Boolean(drift || notice));
}

function rankOf(status: TaskStatus): number {
  return (status.attention ? 0 : hasNotice(status) ? 1 : 2) * URGENCY.length + URGENCY.indexOf(status.state);
}

export function readTasks({ task, recordFile, recorded }: Query): TaskStatus[] {
  const names = task ? [task] : listFolder(statePath("tasks")).filter(isSafeName);
  const tasks = names.flatMap((name) => find(name, recordFile) ?? []);
  const presence = presences(tasks.flatMap(({ record }) => record?.owner ?? []));
  const errors = deliveryErrors();
  const describe = (found: Found, seen: Presence): TaskStatus =>
    statusOf(found, seen, recorded, errors.get(found.task));
  return tasks
    .flatMap((first) => {
      const seen = first.record && presence(first.record.owner);
      const status = seen && describe(first, seen);
      if (status && status.state !== "dead") return status;
      // Since its record was read, the host may have exited in good order, or another may have begun to start.
      const starter = starterOf(first);
      const found = find(first.task, recordFile);
      if (!found) return [];
      const latest = found.record ? presenceOf(found.record.owner) : "dead";
      if (!starter || latest !== "dead") return describe(found, latest);
      return describe({ ...found, record: undefined, owner: starter.owner }, starter.presence);
    })
    .sort((a, b) => rankOf(a) - rankOf(b) || (a.task < b.task ? -1 : 1));
}
