// Reading a task's pointer, and the pointers that it has superseded.
import { lstatSync } from "node:fs";
import { isPointer } from "../../shared/checks.ts";
import { taskPath } from "../../shared/paths.ts";
import { attempt, listFolder, READ_NO_LINK, readJson } from "../../shared/read.ts";
import type { Pointer } from "../../shared/stored.ts";

export type Unusable = "missing" | "malformed" | "a symlink";

function whyUnusable(file: string): Unusable {
  const stats = attempt(() => lstatSync(file, { throwIfNoEntry: false }));
  if (!stats) return "missing";
  return stats.isSymbolicLink() ? "a symlink" : "malformed";
}

export function readPointer(task: string): Pointer | Unusable {
  const file = taskPath(task, "pointer.json");
  return readJson(file, isPointer, READ_NO_LINK) ?? whyUnusable(file);
}

export function validPointer(task: string): Pointer | undefined {
  const pointer = readPointer(task);
  return typeof pointer === "string" ? undefined : pointer;
}

export function supersededPointers(task: string): Pointer[] {
  const names = listFolder(taskPath(task, "superseded"));
  return names.flatMap((name) => readJson(taskPath(task, "superseded", name), isPointer) ?? []);
}
