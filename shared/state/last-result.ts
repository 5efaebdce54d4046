// tasks/<task>/last-result: the newest tool result that the host had in memory. A session file that lacks it is
// behind what was done. It is a symlink because a full disk, which is what leaves a session behind, still takes one.
import { readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { taskPath } from "./paths.ts";
import { attempt } from "./read.ts";

export function markLastResult(task: string, session: string, entry: string): void {
  const mark = taskPath(task, "last-result");
  symlinkSync(`${session} ${entry}`, `${mark}.${entry}`);
  renameSync(`${mark}.${entry}`, mark);
}

/** The id of that entry, if it is of this session. */
export function lastResultIn(task: string, session: string): string | undefined {
  const [marked, entry] = attempt(() => readlinkSync(taskPath(task, "last-result")))?.split(" ") ?? [];
  return marked === session ? entry : undefined;
}

export function clearLastResult(task: string): void {
  rmSync(taskPath(task, "last-result"), { force: true });
}
