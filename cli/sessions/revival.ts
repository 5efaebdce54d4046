// Whether `resume --all` is to carry a task on now. Pure.
import { isHeadless } from "../../shared/hosts/branch.ts";
import type { HistoryEvent } from "../../shared/state/history.ts";
import type { Pointer } from "../../shared/state/pointer.ts";
import type { TaskStatus } from "../status/tasks.ts";

const HOUR_MS = 3_600_000;
const MOST_TRIES = 5;
/** From the start of one try to the next: 15 s, 1, 4 and 16 minutes. */
const backoffMs = (tries: number): number => 15_000 * 4 ** (tries - 1);

export type Revival =
  { action: "start" | "wake" } | { action: "wait"; until: number } | { action: "leave"; why: string };

/** The times of the tries since a person last started the task, or it last finished a run. */
export function triesIn(history: HistoryEvent[]): number[] {
  const fresh = history.findLastIndex(({ event }) => event === "finished" || event === "relaunched");
  return history.slice(fresh + 1).flatMap(({ event, at }) => (event === "retried" ? at : []));
}

/** Undefined if the task needs nothing of `resume --all`. */
export function revivalOf(
  status: TaskStatus,
  pointer: Pointer | undefined,
  tries: number[],
  now: number,
): Revival | undefined {
  const { state, interrupted, until, alive, session } = status;
  if (state === "unknown") return { action: "leave", why: "its owner cannot be seen from here" };
  if (state !== "failed" && !(interrupted && !alive)) return undefined;
  if (!pointer || session) return { action: "leave", why: session ?? "it has no pointer" };
  if (state === "failed" && !until) return { action: "leave", why: "waiting will not mend its failure" };
  if ((tries.at(-1) ?? 0) - (tries.at(-MOST_TRIES) ?? Number.NEGATIVE_INFINITY) < HOUR_MS)
    return { action: "leave", why: `it was tried ${MOST_TRIES} times in an hour` };
  const recent = tries.filter((at) => now - at < HOUR_MS && at <= now);
  const due = Math.max(
    state === "failed" ? Date.parse(until ?? "") : 0,
    recent.length > 0 ? (recent.at(-1) ?? 0) + backoffMs(Math.min(recent.length, MOST_TRIES - 1)) : 0,
  );
  if (now < due) return { action: "wait", until: due };
  const staysOpen = !isHeadless(pointer);
  if (alive) return staysOpen ? { action: "wake" } : undefined;
  if (staysOpen)
    return { action: "leave", why: pointer.mode === "tui" ? "it needs a terminal" : "it needs an rpc client" };
  if (!pointer.mode) return { action: "leave", why: "the release that launched it did not record its mode" };
  return pointer.dropped?.length
    ? { action: "leave", why: `${pointer.dropped.join(", ")} could not be kept` }
    : { action: "start" };
}
