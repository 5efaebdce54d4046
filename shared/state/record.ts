// The live-model record: `key=value` lines, for supervisors written in anything.
import { oneLine, timestamp } from "../text/text.ts";
import { readText } from "./read.ts";
import type { ProcessId } from "./schema.ts";

export const LABELS = [
  "working",
  "idle",
  "waiting",
  "failed",
  "ended",
  "dead",
  "blocked",
  "stalled",
  "unknown",
  "stopped",
  "queued",
] as const;
const TEXT_KEYS = [
  "model",
  "recorded",
  "drift",
  "reason",
  "until",
  "error",
  "problem",
  "notice",
  "host",
  "pointer",
  "was",
  "session",
  "kind",
  "since",
  "activity",
  "progress",
  "quiet",
  "cwd",
] as const;

/** What `status` and the record call a task. */
export type Label = (typeof LABELS)[number];
export type Facts = { state: Label } & { [Key in (typeof TEXT_KEYS)[number]]?: string };
export type LiveRecord = Facts & { owner: ProcessId; updated?: string };

const LONGEST_VALUE = 400;

function formatFacts(facts: Facts): string {
  const keys = ["state", ...TEXT_KEYS] as const;
  return keys
    .map((key) =>
      facts[key]
        ? `${key}=${oneLine(facts[key], key === "notice" || key === "session" ? LONGEST_VALUE : undefined)}\n`
        : "",
    )
    .join("");
}

export function formatRecord(facts: Facts, owner: ProcessId, now: number): string {
  return `version=1\n${formatFacts(facts)}pid=${owner.pid}\npid_start=${owner.start}\nupdated=${timestamp(now)}\n`;
}

/** But for the time of writing. */
export function isSameRecord(text: string, other: string): boolean {
  const updated = /^updated=.+\n/m;
  return updated.test(other) && text.replace(updated, "") === other.replace(updated, "");
}

export function parseRecord(text: string): LiveRecord | undefined {
  const fields: Record<string, string | undefined> = {};
  for (const line of text.split("\n")) {
    const equals = line.indexOf("=");
    if (equals > 0) fields[line.slice(0, equals)] = oneLine(line.slice(equals + 1), LONGEST_VALUE);
  }
  const { state, pid, pid_start: start, updated } = fields;
  if (!LABELS.includes(state as Label) || !(Number(pid) > 0) || !start || !updated) return undefined;
  return Object.assign(fields as Facts, { owner: { pid: Number(pid), start } });
}

export function readRecord(file: string): LiveRecord | undefined {
  return parseRecord(readText(file) ?? "");
}
