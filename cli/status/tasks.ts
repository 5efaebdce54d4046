// What the state folder says about each task.
import { existsSync } from "node:fs";
import { parseSelector, sameName } from "../../shared/models.ts";
import { readLock } from "../../shared/state/lock.ts";
import { liveness } from "../../shared/state/owner.ts";
import { isSafeName, recordPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { readPointer } from "../../shared/state/pointer.ts";
import { listFolder } from "../../shared/state/read.ts";
import { type LiveRecord, readRecord, type State } from "../../shared/state/record.ts";
import type { Owner } from "../../shared/state/schema.ts";
import { oneLine } from "../../shared/text/text.ts";
import { NOT_WRITTEN, sessionProblem } from "../sessions/inspect.ts";

export interface TaskStatus {
  task: string;
  state: State;
  model: string;
  recorded?: string;
  drift?: string;
  reason?: string;
  until?: string;
  error?: string;
  /** What is wrong with the policy. */
  problem?: string;
  /** Why the session cannot be resumed. */
  session?: string;
  /** Something to know, which needs no action. */
  notice?: string;
  host?: string;
  pid?: number;
  updated?: string;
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
  owner?: Owner;
  session?: string;
}

/** These stand whether or not the owner is still there. */
function isOver(state: State | undefined): boolean {
  return state === "ended" || state === "failed" || state === "dead";
}

function find(task: string, recordFile: string | undefined): Found | undefined {
  const inPlace = readRecord(recordFile ?? recordPath(task));
  // Most tasks that expect no pointer have none, and a failed read costs more than a look.
  const pointer = inPlace?.pointer || existsSync(taskPath(task, "pointer.json")) ? readPointer(task) : "missing";
  const valid = typeof pointer === "string" ? undefined : pointer;
  const record = (!recordFile && valid?.recordFile && readRecord(valid.recordFile)) || inPlace;
  if (!record && !existsSync(taskPath(task))) return undefined;
  // A host that is still starting has no record yet, but holds the lock.
  const owner = record?.owner ?? readLock(taskPath(task, "lock")).holder ?? valid?.owner;
  const durable = pointer !== "missing" || record?.pointer;
  const session = durable && sessionProblem(task, pointer);
  return { task, record, owner, session: session ? oneLine(session, 400) : undefined };
}

function statusOf({ task, record, owner, session }: Found, alive: boolean, expected?: string): TaskStatus {
  const {
    model = "unknown",
    state: written = "working",
    reason = record ? undefined : "its record is missing or damaged",
    until,
    error,
    problem,
    notice,
    host,
    updated,
  } = record ?? {};
  const state = alive || isOver(written) ? written : "dead";
  const recorded = expected ? oneLine(parseSelector(expected).model) : record?.recorded;
  const drift =
    record && recorded && model !== recorded && !sameName(model, recorded) ? (record.drift ?? "other") : undefined;
  const stopped = state === "dead" || state === "failed" || state === "waiting";
  const attention = stopped || Boolean(drift || problem || (session && session !== NOT_WRITTEN));
  return {
    task,
    state,
    model,
    recorded,
    drift,
    reason,
    until,
    error,
    problem,
    notice,
    session,
    host,
    pid: owner?.pid,
    updated,
    attention,
  };
}

export function readTasks({ task, recordFile, recorded }: Query): TaskStatus[] {
  const names = task ? [task] : listFolder(statePath("tasks")).filter(isSafeName);
  const tasks = names.flatMap((name) => find(name, recordFile) ?? []);
  const isAlive = liveness(tasks.flatMap(({ owner, record }) => (owner && !isOver(record?.state) ? owner : [])));
  return tasks
    .map((found) => statusOf(found, found.owner !== undefined && isAlive(found.owner), recorded))
    .sort((a, b) => Number(b.attention) - Number(a.attention) || (a.task < b.task ? -1 : 1));
}
