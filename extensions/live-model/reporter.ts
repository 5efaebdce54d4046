// Reports this process's events to its task. Those that cannot be stored are kept, and tried again.
import { rmSync } from "node:fs";
import { warnOfWrite } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { readClock } from "../../shared/state/clock.ts";
import { taskPath } from "../../shared/state/paths.ts";
import { attempt } from "../../shared/state/read.ts";
import type { TaskEvent } from "../../shared/task/events.ts";
import { unreportedExit } from "../../shared/task/owners.ts";
import { reduce } from "../../shared/task/reduce.ts";
import { newTask, type TaskState } from "../../shared/task/state.ts";
import { updateTask, writeRecord } from "../../shared/task/store.ts";
import type { Place } from "./place.ts";

const RETRY_MS = 1000;
/** Each of these makes the ones before it pointless. */
const SUPERSEDING = ["facts", "progress", "tool-processes"];

export interface Reporter {
  readonly place: Place;
  /** With the events that are not stored yet. */
  state(): TaskState;
  report(ctx: Context, ...events: TaskEvent[]): void;
  isStored(): boolean;
  /** Whether any write has failed. A disk that was full may have lost the host's own entries too. */
  hasLostWrites(): boolean;
  /** Removes all trace of a session with no task name. */
  close(): void;
}

export function createReporter(place: Place): Reporter {
  let stored = newTask(readClock());
  let state = stored;
  let unstored: TaskEvent[] = [];
  let hasLostWrites = false;
  let retry: NodeJS.Timeout | undefined;

  function write(onError: (error: unknown) => void): TaskState {
    if (place.is === "record only") {
      writeRecord(place.recordFile, state);
      return state;
    }
    const { name, recordFile } = place;
    const options = { ifMissing: stored, recordFile, onRecordError: onError };
    return updateTask(name, (latest) => [...unreportedExit(name, latest), ...unstored], options) ?? state;
  }

  function store(ctx: Context): void {
    // By now, the session that `ctx` is of may be over.
    const warn = (error: unknown): void => attempt(() => warnOfWrite(ctx, error));
    clearTimeout(retry);
    try {
      stored = write(warn);
      state = stored;
      unstored = [];
    } catch (error) {
      warn(error);
      hasLostWrites = true;
      retry = setTimeout(() => store(ctx), RETRY_MS).unref();
    }
  }

  return {
    place,
    state: () => state,
    isStored: () => unstored.length === 0,
    hasLostWrites: () => hasLostWrites,
    report(ctx, ...events) {
      const before = JSON.stringify(state);
      for (const event of events) state = reduce(state, event, readClock());
      if (JSON.stringify(state) === before && !events.some(({ type }) => type === "noted")) return;
      const superseded = events.map(({ type }) => type).filter((type) => SUPERSEDING.includes(type));
      unstored = [...unstored.filter(({ type }) => !superseded.includes(type)), ...events];
      store(ctx);
    },
    close() {
      if (place.is !== "unnamed") return;
      clearTimeout(retry);
      attempt(() => rmSync(taskPath(place.name), { recursive: true }));
    },
  };
}
