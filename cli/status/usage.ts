// What a task has used, whether it is retired or not.
import { type HistoryEvent, readHistory, sumOf, UNUSED, type Used } from "../../shared/state/history.ts";
import { readJson } from "../../shared/state/read.ts";
import { isTaskState, type TaskState } from "../../shared/task/state.ts";

/** Undefined for a task that only an earlier release has written. */
export function stateIn(folder: string): TaskState | undefined {
  return readJson(`${folder}/state.json`, isTaskState);
}

/** The history of the task in a folder, and then the usage that has not reached it yet. */
export function* wholeHistory(folder: string, since = 0): Generator<HistoryEvent> {
  const state = stateIn(folder);
  yield* readHistory(folder, since);
  const { at = 0 } = state?.progress ?? {};
  const { byModel = {} } = state?.spent.unlogged ?? {};
  if (at < since) return;
  for (const [model, used] of Object.entries(byModel)) yield { version: 1, at, event: "usage", model, used };
}

export function addUsage(totals: Map<string, Used>, { model = "", used }: HistoryEvent): void {
  if (used) totals.set(model, sumOf(totals.get(model) ?? UNUSED, used));
}
