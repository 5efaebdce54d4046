// tasks/<task>/pointer.json: which session is the task's. Those that it has replaced are in superseded/.
import { lstatSync, renameSync } from "node:fs";
import { basename, relative } from "node:path";
import { type Static, Type } from "sinclair-typebox";
import { isSafeName, statePath, taskPath } from "./paths.ts";
import { attempt, listFolder, READ_NO_LINK, readJson, realPath } from "./read.ts";
import { compile, HostId, Mode, Path, ProcessId, Version } from "./schema.ts";
import { makeFolder, writeJson } from "./write.ts";

export const Pointer = Type.Object({
  version: Version,
  task: Type.String(),
  host: HostId,
  /** The approved directory, fixed at launch. */
  dir: Path,
  file: Path,
  id: Type.String({ minLength: 1 }),
  cwd: Path,
  /** The one that the user last chose. */
  model: Type.Optional(Type.String()),
  /** Whether the file has ever been seen on disk, which tells "not written yet" from "lost". */
  written: Type.Boolean(),
  owner: Type.Optional(ProcessId),
  mode: Type.Optional(Mode),
  /** The options of extensions that took a value. omp's help does not list those. */
  valuedOptions: Type.Optional(Type.Array(Type.String())),
  /** The launch is stored apart. Without this, the keys below are all that is known of it. */
  hasLaunch: Type.Optional(Type.Boolean()),
  args: Type.Array(Type.String()),
  dropped: Type.Optional(Type.Array(Type.String())),
  env: Type.Optional(Type.Record(Type.String(), Type.String())),
  policy: Type.Optional(Path),
  program: Type.Optional(Path),
  recordFile: Type.Optional(Path),
});
export type Pointer = Static<typeof Pointer>;
export const isPointer = compile(Pointer);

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

/** Never discards a pointer to another session: it stays as a candidate for `adopt`. */
export function writePointer(pointer: Pointer): void {
  const { task } = pointer;
  const file = taskPath(task, "pointer.json");
  const kept = taskPath(task, "superseded", `${Date.now()}.json`);
  const old = readPointer(task);
  if (typeof old !== "string") {
    if (old.file !== pointer.file) writeJson(kept, old, { durable: true });
  } else if (old !== "missing") {
    makeFolder(taskPath(task, "superseded"));
    renameSync(file, kept); // Also keeps the write below from following a link.
  }
  // Should a power cut undo the mere news that the file now exists, the pointer is as good as before.
  const mustLast = typeof old === "string" || old.file !== pointer.file || old.written || !pointer.written;
  writeJson(file, pointer, { durable: mustLast });
}

/** The task whose folder holds a session file, or whose pointer names it. */
export function taskOfFile(file: string, except?: string): string | undefined {
  const real = realPath(file);
  const [first = ""] = relative(realPath(statePath("tasks")), real).split("/");
  if (isSafeName(first) && first !== except) return first;
  return listFolder(statePath("tasks")).find((task) => {
    const pointer = task !== except && validPointer(task);
    return (
      pointer && pointer.task === task && basename(pointer.file) === basename(file) && realPath(pointer.file) === real
    );
  });
}
