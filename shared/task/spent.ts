// The money and the time that a task has spent. Pure.
import type { Clock } from "../state/clock.ts";
import { sumOf, UNUSED, type Used } from "../state/history.ts";
import type { TaskEvent } from "./events.ts";
import { hasLeft, type Spent, type TaskState } from "./state.ts";

/** The history gets a line for each model this often. */
const LOG_EVERY_MS = 60_000;
const AT_WORK = ["starting", "running", "exiting", "checking"];

function isAtWork({ work, owner, isBlocked }: TaskState): boolean {
  return AT_WORK.includes(work.is) && !hasLeft(owner) && !isBlocked;
}

export function workedMs({ workedMs, workingSinceUptimeMs }: Spent, uptimeMs: number): number {
  return workedMs + Math.max(0, uptimeMs - (workingSinceUptimeMs ?? uptimeMs));
}

/** Follows a change of state from `before` to `after`. */
export function withTimeCounted(before: TaskState, event: TaskEvent, after: TaskState, clock: Clock): TaskState {
  const { spent } = after;
  if (isAtWork(after) === (spent.workingSinceUptimeMs !== undefined)) return after;
  if (isAtWork(after)) return { ...after, spent: { ...spent, workingSinceUptimeMs: clock.uptimeMs } };
  // A host that was only found to be gone worked until its last sign of life.
  const wasFoundGone = event.type === "exited" && event.code === undefined && event.signal === undefined;
  const end = wasFoundGone ? before.progress.uptimeMs : clock.uptimeMs;
  return { ...after, spent: { ...spent, workedMs: workedMs(spent, end), workingSinceUptimeMs: undefined } };
}

/** What an event leaves outside the history, by model. */
export function unloggedWith({ unlogged }: Spent, event: TaskEvent): Record<string, Used> {
  const byModel = { ...unlogged?.byModel };
  if (event.type === "used") byModel[event.model] = sumOf(byModel[event.model] ?? UNUSED, event.used);
  return byModel;
}

/** Where this leaves nothing `unlogged`, the history gets it. */
export function withUsageCounted(state: TaskState, event: TaskEvent, clock: Clock): TaskState {
  const { spent, work } = state;
  if (event.type !== "used" && (!spent.unlogged || work.is === "running")) return state;
  const { sinceUptimeMs = clock.uptimeMs } = spent.unlogged ?? {};
  const isDue = work.is !== "running" || clock.uptimeMs - sinceUptimeMs > LOG_EVERY_MS;
  const { cost, paid = 0 } = event.type === "used" ? event.used : UNUSED;
  const unlogged = isDue ? undefined : { sinceUptimeMs, byModel: unloggedWith(spent, event) };
  return { ...state, spent: { ...spent, usd: spent.usd + cost, paidUsd: (spent.paidUsd ?? 0) + paid, unlogged } };
}
