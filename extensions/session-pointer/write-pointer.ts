// Replacing a task's pointer.
import { renameSync } from "node:fs";
import { taskPath } from "../../shared/paths.ts";
import type { Pointer } from "../../shared/stored.ts";
import { makeFolder, writeJson } from "../../shared/write.ts";
import { readPointer } from "./pointer.ts";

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
  // Should a power cut undo the mere news that the file now exists, the pointer is as good as before.
  const isNews = typeof old === "string" || old.file !== pointer.file || old.written || !pointer.written;
  writeJson(file, pointer, { durable: isNews });
}
