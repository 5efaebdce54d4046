// The processes that hold a task.
import { type Lock, readLock } from "../state/lock.ts";
import { taskPath } from "../state/paths.ts";
import { validPointer } from "../state/pointer.ts";
import { isAlive, isNested, type Presence, presenceOf } from "../state/processes.ts";
import type { ProcessId } from "../state/schema.ts";
import type { TaskEvent } from "./events.ts";
import { hasLeft, type TaskState } from "./state.ts";
import { readTaskState } from "./store.ts";

/** Every process that has a claim on a task. One that was started by hand may hold no lock. */
export function ownersOf(task: string, lock: Lock | undefined): ProcessId[] {
  const owner = readTaskState(task)?.owner;
  // A host that is still starting holds the lock.
  const started = owner?.launcher ? undefined : owner?.id;
  return [lock?.holder, validPointer(task)?.owner, started].filter((id) => id !== undefined);
}

/** `look` may answer from one look at many processes. */
export function ownerPresence(
  task: string,
  { owner }: TaskState,
  look: (id: ProcessId) => Presence = presenceOf,
): Presence {
  const presence = look(owner.id);
  // A wrapper holds the lock for its host, which may run where it cannot be seen.
  const mayBeHidden = presence === "unknown" || (presence === "dead" && isNested(owner.id));
  if (mayBeHidden && !hasLeft(owner) && isAlive(readLock(taskPath(task, "lock")).holder)) return "alive";
  if (presence !== "dead" || !owner.launcher) return presence;
  // The launcher will report how a starting host ended. If it was killed first, the host may hold the lock.
  const others = [owner.launcher, readLock(taskPath(task, "lock")).holder].map(presenceOf);
  return others.find((one) => one !== "dead") ?? "dead";
}

/** The exit of an owner that has gone without a word, if it has. */
export function unreportedExit(task: string, state: TaskState): TaskEvent[] {
  return !hasLeft(state.owner) && ownerPresence(task, state) === "dead" ? [{ type: "exited" }] : [];
}
