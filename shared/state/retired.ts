// retired/<tasks, launches or panels>/<name>@<epoch ms>/: a folder as it was when it was retired.

import { existsSync, renameSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { vacate } from "./occupants.ts";
import { guardedLaunchPath, launchPath, statePath } from "./paths.ts";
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

/** A task's launch stays apart from its folder here too. */
function launchOf(folder: string): string {
  return statePath("retired", "launches", basename(folder));
}

function move(from: string, to: string): void {
  makeFolder(dirname(to));
  renameSync(from, to);
}

function moveIfThere(from: string, to: string): void {
  if (existsSync(from)) move(from, to);
}

/** The folder goes last and in one rename, so its lock holds until then. Returns where it is now. */
export function shelve(shelf: Shelf, name: string): string {
  const folder = statePath("retired", shelf, `${name}@${Date.now()}`);
  if (shelf === "tasks") {
    moveIfThere(launchPath(name), launchOf(folder));
    moveIfThere(guardedLaunchPath(name), guardedLaunchPath(basename(folder)));
    vacate(name);
  }
  move(statePath(shelf, name), folder);
  return folder;
}

export function unshelve(shelf: Shelf, { name, folder }: Retired): void {
  if (shelf === "tasks") rmSync(launchPath(name), { recursive: true, force: true });
  moveIfThere(launchOf(folder), launchPath(name));
  moveIfThere(guardedLaunchPath(basename(folder)), guardedLaunchPath(name));
  move(folder, statePath(shelf, name));
}

export function deleteRetired(folder: string): void {
  for (const path of [guardedLaunchPath(basename(folder)), launchOf(folder), folder])
    rmSync(path, { recursive: true, force: true });
}

export function deleteExpired(now: number): void {
  const expired = [...listRetired("tasks"), ...listRetired("panels")].filter(
    ({ at }) => now - at > KEPT_DAYS * 86_400_000,
  );
  for (const { folder } of expired) deleteRetired(folder);
}
