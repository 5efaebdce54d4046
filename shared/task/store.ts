// The one reader and the one writer of a task's state. The record and the history are derived here, so they agree.
import { existsSync, lstatSync, rmSync, statSync, symlinkSync } from "node:fs";
import { type Clock, readClock } from "../state/clock.ts";
import { appendHistory, type NewHistoryEvent } from "../state/history.ts";
import { readLock, withLease } from "../state/lock.ts";
import { recordPath, taskPath } from "../state/paths.ts";
import { validPointer } from "../state/pointer.ts";
import { isAlive } from "../state/processes.ts";
import { attempt, listFolder, readJson, readText } from "../state/read.ts";
import { formatRecord, isSameRecord, readRecord } from "../state/record.ts";
import { writeJson, writeText } from "../state/write.ts";
import { isAboutAlerts, type TaskEvent } from "./events.ts";
import { stateFromRecord, stateOfUnknownTask } from "./from-record.ts";
import { historyEvents } from "./history-events.ts";
import { readLaunch } from "./launch.ts";
import { recordFacts } from "./record-facts.ts";
import { reduce } from "./reduce.ts";
import { isTaskState, type TaskState } from "./state.ts";

/** A stop must hold even if it cannot be stored. This is a symlink, which a full disk still takes. */
const UNSTORED_STOP = "unstored-stop";
/** These may be there a moment before a task's first state. */
const EARLY_FILES = /^(lock|state\.lock|output\.log|.*\.json\.\d+)$/;

function hasFiles(task: string): boolean {
  const isLocked = readLock(taskPath(task, "lock")).turn > 0;
  return isLocked || listFolder(taskPath(task)).some((name) => !EARLY_FILES.test(name));
}

function stateFromEarlierFiles(task: string, recordFile: string | undefined, clock: Clock): TaskState | undefined {
  const pointer = validPointer(task);
  const record = readRecord(recordFile ?? pointer?.recordFile ?? recordPath(task));
  if (record) return stateFromRecord(task, record, pointer, clock);
  // A launcher takes the lock, and a host writes its pointer, a moment before the task's first state.
  const isBeginning = isAlive(readLock(taskPath(task, "lock")).holder) || isAlive(pointer?.owner);
  if (isBeginning || !hasFiles(task)) return undefined;
  return stateOfUnknownTask(pointer, attempt(() => statSync(taskPath(task)).mtimeMs) ?? clock.at, clock);
}

function storedState(task: string, recordFile: string | undefined): TaskState | undefined {
  const stored = readJson(taskPath(task, "state.json"), isTaskState);
  if (stored && !stored.isFromRecord) return stored;
  const derived = stateFromEarlierFiles(task, recordFile, readClock());
  if (!derived || !stored) return derived;
  const told = [...new Set([...derived.alerts.told, ...stored.alerts.told])];
  return { ...derived, alerts: { ...stored.alerts, told, substitute: derived.alerts.substitute } };
}

/** Undefined if there is no such task. `recordFile` is where a supervisor has asked for its record. */
export function readTaskState(task: string, recordFile?: string): TaskState | undefined {
  const state = storedState(task, recordFile);
  const hasUnstoredStop = attempt(() => lstatSync(taskPath(task, UNSTORED_STOP), { throwIfNoEntry: false }));
  return state && hasUnstoredStop ? reduce(state, { type: "stop" }, readClock()) : state;
}

function writeState(task: string, state: TaskState, isStop: boolean): void {
  const mark = taskPath(task, UNSTORED_STOP);
  try {
    writeJson(taskPath(task, "state.json"), state, { durable: isStop });
    rmSync(mark, { force: true });
  } catch (error) {
    if (isStop) attempt(() => symlinkSync("stop", mark));
    throw error;
  }
}

/** Most events change nothing that the record shows, and replacing a file is what a report spends its time on. */
export function writeRecord(file: string, state: TaskState): void {
  const text = formatRecord(recordFacts(state), state.owner.id, Date.now());
  if (!isSameRecord(text, readText(file) ?? "")) writeText(file, text);
}

export interface UpdateOptions {
  /** The state to start from if none is stored. Without it, a task that is not there is left so. */
  ifMissing?: TaskState;
  /** By default, where the task's launch says. */
  recordFile?: string;
  /** The state is stored even if its record cannot be. */
  onRecordError?(error: unknown): void;
}

function applyEvents(task: string, before: TaskState, events: TaskEvent[], options: UpdateOptions): TaskState {
  const clock = readClock();
  const history: NewHistoryEvent[] = [];
  // The host of an earlier release keeps its record, until something happens that it does not know of.
  const keepsRecord = before.isFromRecord && events.every(isAboutAlerts);
  let state: TaskState = { ...before, isFromRecord: keepsRecord || undefined };
  for (const event of events) {
    const after = reduce(state, event, clock);
    history.push(...historyEvents(state, event, after));
    state = after;
  }
  writeState(
    task,
    state,
    events.some(({ type }) => type === "stop"),
  );
  // A session with no task name leaves nothing behind.
  if (!state.facts.cwd) for (const entry of history) attempt(() => appendHistory(task, entry));
  try {
    if (!keepsRecord) writeRecord(options.recordFile ?? readLaunch(task)?.recordFile ?? recordPath(task), state);
  } catch (error) {
    options.onRecordError?.(error);
  }
  return state;
}

/**
 * Applies the events that `decide` gives for the task's present state, with no other writer in between. Returns the
 * new state, and throws if it cannot be stored.
 */
export function updateTask(
  task: string,
  decide: (state: TaskState) => TaskEvent[],
  options: UpdateOptions = {},
): TaskState | undefined {
  const { ifMissing, recordFile } = options;
  if (!ifMissing && !existsSync(taskPath(task))) return undefined;
  return withLease(taskPath(task, "state.lock"), () => {
    const before = readTaskState(task, recordFile) ?? ifMissing;
    const events = before ? decide(before) : [];
    return before && events.length > 0 ? applyEvents(task, before, events, options) : before;
  });
}

export function reportTo(task: string, ...events: TaskEvent[]): TaskState | undefined {
  return updateTask(task, () => events);
}
