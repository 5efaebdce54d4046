// The small files of a task's folder that say something by being there.
import { existsSync, rmSync } from "node:fs";
import type { Lock } from "./lock.ts";
import { recordPath, taskPath } from "./paths.ts";
import { validPointer } from "./pointer.ts";
import { readText } from "./read.ts";
import { formatFacts, formatRecord, type LiveRecord, lastState, readRecord } from "./record.ts";
import type { ProcessId } from "./schema.ts";
import { writeText } from "./write.ts";

/** `interrupted`: its work was cut off or failed, and has not gone on since. It holds the record from then. */
export function isInterrupted(task: string): boolean {
  return existsSync(taskPath(task, "interrupted"));
}

export function earlierFailure(task: string): LiveRecord | undefined {
  const record = readRecord(taskPath(task, "interrupted"));
  return record?.state === "failed" ? record : undefined;
}

export function clearInterrupted(task: string): void {
  rmSync(taskPath(task, "interrupted"), { force: true });
}

/** To be called before a dead owner's record is replaced, so that the alarm outlives it. */
export function keepAlarm(task: string, stale: LiveRecord | undefined): void {
  if (stale && lastState(stale) !== "idle" && stale.state !== "ended")
    writeText(taskPath(task, "interrupted"), formatRecord(formatFacts(stale), stale.owner, Date.now()));
}

/** `wake`: a prompt that the task's session is to give itself, once. */
export function leaveWake(task: string, prompt: string): void {
  writeText(taskPath(task, "wake"), prompt);
}

export function takeWake(task: string): string | undefined {
  const file = taskPath(task, "wake");
  const prompt = existsSync(file) ? readText(file) : undefined;
  if (prompt !== undefined) rmSync(file, { force: true });
  return prompt;
}

/** Every process that has a claim on a task. One that was started by hand may hold no lock. */
export function ownersOf(task: string, lock: Lock | undefined): ProcessId[] {
  const pointer = validPointer(task);
  return [lock?.holder, pointer?.owner, readRecord(pointer?.recordFile ?? recordPath(task))?.owner].filter(
    (owner) => owner !== undefined,
  );
}
