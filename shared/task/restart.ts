// Whether the timer carries a task on, and when. Pure.
import type { Presence } from "../state/processes.ts";
import { isHeadless } from "./mode.ts";
import { hasLeft, type TaskState } from "./state.ts";

/** The pause before each further restart that has brought no progress. Each is shorter than an alert's hold. */
const PAUSES_MS = [0, 15_000, 30_000, 60_000, 90_000];
export const MOST_RESTARTS = PAUSES_MS.length;

export type Restart =
  /** `prompt` is for a session that is still open. */
  { action: "start" | "prompt" } | { action: "wait"; until: number } | { action: "leave"; why: string };

export function hasGivenUp({ restarts }: TaskState): boolean {
  return restarts.withoutProgress >= MOST_RESTARTS;
}

function dueAt({ work, restarts }: TaskState, now: number): number {
  // A restart that is dated in the future means that the clock has been set back.
  const pauseEnds = restarts.lastAt > now ? now : restarts.lastAt + (PAUSES_MS[restarts.withoutProgress] ?? 0);
  return Math.max(pauseEnds, (work.is === "failed" && work.retryAt) || 0);
}

/**
 * Undefined if the task needs nothing of the timer. `obstacle` is what would keep its launch from being repeated, and
 * `sessionProblem` is what is wrong with its session.
 */
export function restartDecision(
  state: TaskState,
  { presence, obstacle, sessionProblem }: { presence: Presence; obstacle?: string; sessionProblem?: string },
  now: number,
): Restart | undefined {
  const { work, owner, mode } = state;
  const leave = (why: string): Restart => ({ action: "leave", why });
  const isOpen = !hasLeft(owner);
  if (work.is === "stopped") return undefined;
  if (isOpen && presence === "unknown") return leave("its owner cannot be seen from here");
  const hasLostOwner = !isOpen && (work.is === "cut_off" || work.is === "queued");
  if (work.is !== "failed" && !hasLostOwner) return undefined;
  if (sessionProblem) return leave(sessionProblem);
  if (work.is === "failed" && !work.retryAt) return leave("waiting will not mend its failure");
  if (work.is !== "queued" && hasGivenUp(state)) return leave(`${MOST_RESTARTS} restarts brought no progress`);
  // A headless task that is open is being looked at by a person.
  if (isOpen && isHeadless({ mode })) return undefined;
  if (!isOpen && obstacle) return leave(obstacle);
  if (!isOpen && !mode) return leave("the release that launched it did not record its mode");
  if (!isOpen && !isHeadless({ mode })) return leave(mode === "tui" ? "it needs a terminal" : "it needs an rpc client");
  const until = work.is === "queued" ? now : dueAt(state, now);
  if (now < until) return { action: "wait", until };
  if (isOpen) return { action: "prompt" };
  // A host says that it is going a moment before it has gone.
  return presence === "alive" ? { action: "wait", until: now } : { action: "start" };
}
