// The one word for a task's state, as far as its owner has told it. `assess` adds what only a reader can see.
import type { Label } from "../state/record.ts";
import { hasLeft, type TaskState } from "./state.ts";

export function storedLabel({ work, owner, isBlocked }: TaskState): Label {
  if (work.is === "stopped" || work.is === "failed" || work.is === "queued") return work.is;
  if (hasLeft(owner)) return work.is === "done" && owner.is === "exited" ? "ended" : "dead";
  if (isBlocked) return "blocked";
  switch (work.is) {
    case "starting":
    case "running":
    case "exiting":
    case "checking":
      return "working";
    case "waiting":
      return "waiting";
    case "done":
    case "aborted":
    case "cut_off":
      return "idle";
  }
}

/** For a dead task, the label that it had before. */
export function labelBefore(state: TaskState): string | undefined {
  if (storedLabel(state) !== "dead") return undefined;
  return state.work.is === "cut_off" ? state.work.was : "idle";
}
