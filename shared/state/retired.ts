// retired/<tasks or panels>/<name>@<epoch ms>/: a folder as it was when it was retired.
import { renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { statePath } from "./paths.ts";
import { listFolder } from "./read.ts";
import { makeFolder } from "./write.ts";

export type Shelf = "tasks" | "panels";
export const KEPT_DAYS = 30;

interface Retired {
  name: string;
  at: number;
  folder: string;
}

/** Newest first. */
export function listRetired(shelf: Shelf): Retired[] {
  const found = listFolder(statePath("retired", shelf)).flatMap((entry) => {
    const [name = "", at] = entry.split("@");
    return Number(at) > 0 ? { name, at: Number(at), folder: statePath("retired", shelf, entry) } : [];
  });
  return found.sort((a, b) => b.at - a.at);
}

/** One rename, so the folder's lock holds until the folder has gone. Returns where it is now. */
export function shelve(shelf: Shelf, name: string): string {
  const folder = statePath("retired", shelf, `${name}@${Date.now()}`);
  makeFolder(dirname(folder));
  renameSync(statePath(shelf, name), folder);
  return folder;
}

export function deleteExpired(now: number): void {
  const expired = [...listRetired("tasks"), ...listRetired("panels")].filter(
    ({ at }) => now - at > KEPT_DAYS * 86_400_000,
  );
  for (const { folder } of expired) rmSync(folder, { recursive: true, force: true });
}
