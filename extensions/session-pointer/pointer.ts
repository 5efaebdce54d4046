// A task's pointer on disk, and the pointers that it has superseded.
import { lstatSync, renameSync } from "node:fs";
import { isPointer } from "../../shared/checks.ts";
import { taskPath } from "../../shared/paths.ts";
import { attempt, listFolder, readJson } from "../../shared/read.ts";
import type { Pointer } from "../../shared/stored.ts";
import { makeFolder, writeJson } from "../../shared/write.ts";

export type Unusable = "missing" | "malformed" | "a symlink";

export function readPointer(task: string): Pointer | Unusable {
  const file = taskPath(task, "pointer.json");
  const stats = attempt(() => lstatSync(file, { throwIfNoEntry: false }));
  if (!stats) return "missing";
  return stats.isSymbolicLink() ? "a symlink" : (readJson(file, isPointer, stats) ?? "malformed");
}

export function validPointer(task: string): Pointer | undefined {
  const pointer = readPointer(task);
  return typeof pointer === "string" ? undefined : pointer;
}

export function supersededPointers(task: string): Pointer[] {
  const names = listFolder(taskPath(task, "superseded"));
  return names.flatMap((name) => readJson(taskPath(task, "superseded", name), isPointer) ?? []);
}

/** Never discards a pointer to another session: it stays as a candidate for `adopt`. */
export function writePointer(pointer: Pointer): void {
  const { task } = pointer;
  const [file, kept] = [taskPath(task, "pointer.json"), taskPath(task, "superseded", `${Date.now()}.json`)];
  const old = readPointer(task);
  if (typeof old !== "string") {
    if (old.file !== pointer.file) writeJson(kept, old, { durable: true });
  } else if (old !== "missing") {
    makeFolder(taskPath(task, "superseded"));
    renameSync(file, kept); // Also keeps the write below from following a link.
  }
  writeJson(file, pointer, { durable: true });
}
