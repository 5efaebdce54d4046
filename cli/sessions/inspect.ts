// The cheap check of a task's session: its pointer and the file's header.
import { closeSync, lstatSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { HOSTS, PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import type { Pointer, Unusable } from "../../shared/state/pointer.ts";
import { attempt, isObject, READ_NO_LINK } from "../../shared/state/read.ts";

export const NOT_WRITTEN = "not written yet";

const NEWLINE = 10;
const head = Buffer.allocUnsafe(4096);

export interface Header {
  host: HostName;
  id: string;
  cwd: string;
}

/** The first two lines. */
function readStart(file: string): string {
  const descriptor = openSync(file, READ_NO_LINK);
  try {
    const length = readSync(descriptor, head, 0, head.length, 0);
    const secondEnd = head.indexOf(NEWLINE, head.indexOf(NEWLINE) + 1);
    return head.toString("utf8", 0, secondEnd < 0 ? length : Math.min(secondEnd, length));
  } finally {
    closeSync(descriptor);
  }
}

function whyUnreadable(file: string): string {
  const stats = attempt(() => lstatSync(file, { throwIfNoEntry: false }));
  if (!stats) return "is missing";
  if (!stats.isFile() || !file.endsWith(".jsonl")) return "is not a regular .jsonl file";
  return stats.size === 0 ? "is empty" : "cannot be read";
}

/** Returns the header, or what is wrong with the file. */
export function readHeader(file: string): Header | string {
  const start = file.endsWith(".jsonl") && attempt(() => readStart(file));
  if (!start) return whyUnreadable(file);
  const lines = start.split("\n", 2);
  for (const host of HOSTS) {
    const header: unknown = attempt(() => JSON.parse(lines[PROFILES[host].headerLine] ?? ""));
    if (
      isObject(header) &&
      header.type === "session" &&
      typeof header.id === "string" &&
      typeof header.cwd === "string"
    )
      return { host, id: header.id, cwd: header.cwd };
  }
  return "has no session header";
}

export function sessionProblem(task: string, pointer: Pointer | Unusable): string | undefined {
  if (typeof pointer === "string") return `the pointer is ${pointer}`;
  const { dir, file, id, written } = pointer;
  if (pointer.task !== task) return `the pointer belongs to task ${pointer.task}`;
  if (dirname(file) !== dir) return `${file} is not directly in the approved directory ${dir}`;
  const header = readHeader(file);
  if (typeof header !== "string") return header.id === id ? undefined : `${file} holds session ${header.id}, not ${id}`;
  return !written && (header === "is missing" || header === "is empty") ? NOT_WRITTEN : `${file} ${header}`;
}
