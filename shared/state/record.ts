// The live-model record: `key=value` lines, for supervisors written in anything.
import { oneLine, timestamp } from "../text/text.ts";
import { thisProcess } from "./processes.ts";
import { readText } from "./read.ts";
import type { ProcessId } from "./schema.ts";
import { writeText } from "./write.ts";

export const STATES = [
  "working",
  "idle",
  "waiting",
  "failed",
  "ended",
  "dead",
  "blocked",
  "stalled",
  "unknown",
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

export type State = (typeof STATES)[number];
export type Facts = { state: State } & { [Key in (typeof TEXT_KEYS)[number]]?: string };
export type LiveRecord = Facts & { owner: ProcessId; updated?: string };

export function formatFacts(facts: Facts): string {
  const keys = ["state", ...TEXT_KEYS] as const;
  return keys
    .map((key) =>
      facts[key] ? `${key}=${oneLine(facts[key], key === "notice" || key === "session" ? 400 : undefined)}\n` : "",
    )
    .join("");
}

export function formatRecord(facts: string, owner: ProcessId, now: number): string {
  return `version=1\n${facts}pid=${owner.pid}\npid_start=${owner.start}\nupdated=${timestamp(now)}\n`;
}

export function parseRecord(text: string): LiveRecord | undefined {
  const fields: Record<string, string | undefined> = {};
  // We wrote it clean, but the file may have been changed since.
  const isPlain = /^[\n -~]*$/.test(text);
  for (const line of text.split("\n")) {
    const equals = line.indexOf("=");
    if (equals > 0) fields[line.slice(0, equals)] = isPlain ? line.slice(equals + 1) : oneLine(line.slice(equals + 1));
  }
  const { state, pid, pid_start: start, updated } = fields;
  if (!STATES.includes(state as State) || !(Number(pid) > 0) || !start || !updated) return undefined;
  return Object.assign(fields as Facts, { owner: { pid: Number(pid), start } });
}

export function readRecord(file: string): LiveRecord | undefined {
  return parseRecord(readText(file) ?? "");
}

/** The state that a record's owner was in when it went. */
export function lastState({ state, was = "working" }: Facts): string {
  return state === "dead" ? was : state;
}

export function wasCutOff(record: Facts): boolean {
  return lastState(record) === "working" || lastState(record) === "waiting";
}

/** For a command that knows more of how a host ended than the host could write, if it wrote at all. */
export function amendRecord(file: string, change: Facts): void {
  const record = readRecord(file);
  const facts = formatFacts({ ...record, ...change, since: new Date().toISOString() });
  writeText(file, formatRecord(facts, record?.owner ?? thisProcess(), Date.now()));
}

/** Judged by the reader, since a host that is frozen writes nothing. */
export function isStalled({ state, progress = "", quiet }: Facts, now: number): boolean {
  return state === "working" && Number(quiet) > 0 && now - Date.parse(progress) > Number(quiet) * 1000;
}
