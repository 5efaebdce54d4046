// What the state folder says about each task.
import { existsSync } from "node:fs";
import { type LiveRecord, readRecord, type State } from "../../extensions/live-model/record.ts";
import { parseSelector, sameName } from "../../shared/models.ts";
import { liveness } from "../../shared/owner.ts";
import { isSafeName, statePath, taskPath } from "../../shared/paths.ts";
import { listFolder } from "../../shared/read.ts";
import { oneLine } from "../../shared/text.ts";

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

function statusOf(task: string, record: LiveRecord | undefined, alive: boolean, expected?: string): TaskStatus {
  if (!record)
    return { task, state: "dead", model: "unknown", reason: "its record is missing or damaged", attention: true };
  const { owner, pointer: _, model = "unknown", ...facts } = record;
  const state = alive || facts.state === "ended" || facts.state === "failed" ? facts.state : "dead";
  const recorded = expected ? oneLine(parseSelector(expected).model) : facts.recorded;
  const drift = recorded && !sameName(model, recorded) ? (facts.drift ?? "other") : undefined;
  const attention = state === "dead" || state === "failed" || state === "waiting" || Boolean(drift || facts.problem);
  return { task, ...facts, state, model, recorded, drift, pid: owner.pid, attention };
}

export function readTasks({ task, recordFile, recorded }: Query): TaskStatus[] {
  const names = task ? [task] : listFolder(statePath("tasks")).filter(isSafeName);
  const found = names
    .map((name) => ({ name, record: readRecord(recordFile ?? taskPath(name, "live-model")) }))
    .filter(({ name, record }) => record || existsSync(taskPath(name)));
  const isAlive = liveness(found.flatMap(({ record }) => record?.owner ?? []));
  return found
    .map(({ name, record }) => statusOf(name, record, record !== undefined && isAlive(record.owner), recorded))
    .sort((a, b) => Number(b.attention) - Number(a.attention) || (a.task < b.task ? -1 : 1));
}
