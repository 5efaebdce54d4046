// quota/sessions/<task>: which provider a running task is on, as a link to "<provider> <pid> <start>".
import { readlinkSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { isSafeName, statePath } from "./paths.ts";
import { presences, thisProcess } from "./processes.ts";
import { attempt, listFolder } from "./read.ts";
import { makeFolder } from "./write.ts";

const folder = (): string => statePath("quota", "sessions");

/** It counts for as long as this process lives. */
export function occupy(task: string, provider: string): void {
  const { pid, start } = thisProcess();
  const temporary = `${folder()}/.${task}.${pid}`;
  makeFolder(folder());
  rmSync(temporary, { force: true });
  symlinkSync(`${encodeURIComponent(provider)} ${pid} ${start}`, temporary);
  renameSync(temporary, `${folder()}/${task}`);
}

export function vacate(task: string): void {
  rmSync(`${folder()}/${task}`, { force: true });
}

/** The provider of each running task but `except`. */
export function occupiedProviders(except?: string): string[] {
  const links = listFolder(folder()).flatMap((task) => {
    const target = isSafeName(task) && task !== except ? attempt(() => readlinkSync(`${folder()}/${task}`)) : undefined;
    const [provider = "", pid, start] = target?.split(" ") ?? [];
    return start && Number(pid) > 0 ? { provider, owner: { pid: Number(pid), start } } : [];
  });
  const presenceOf = presences(links.map(({ owner }) => owner));
  return links.flatMap(({ provider, owner }) =>
    presenceOf(owner) === "dead" ? [] : (attempt(() => decodeURIComponent(provider)) ?? []),
  );
}
