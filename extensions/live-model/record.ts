// The live-model record: `key=value` lines, for supervisors written in anything.
import { readText } from "../../shared/read.ts";
import type { Owner } from "../../shared/stored.ts";
import { oneLine, timestamp } from "../../shared/text.ts";

export const STATES = ["working", "idle", "waiting", "failed", "ended", "dead"] as const;
const TEXT_KEYS = ["model", "recorded", "drift", "reason", "until", "error", "problem", "host", "pointer"] as const;

export type State = (typeof STATES)[number];
export type Facts = { state: State } & { [Key in (typeof TEXT_KEYS)[number]]?: string };
export type LiveRecord = Facts & { owner: Owner; updated?: string };

export function formatFacts(facts: Facts): string {
  const keys = ["state", ...TEXT_KEYS] as const;
  return keys.map((key) => (facts[key] ? `${key}=${oneLine(facts[key])}\n` : "")).join("");
}

export function formatRecord(facts: string, owner: Owner, now: number): string {
  return `version=1\n${facts}pid=${owner.pid}\npid_start=${owner.start}\nupdated=${timestamp(now)}\n`;
}

export function parseRecord(text: string): LiveRecord | undefined {
  const fields = new Map<string, string>();
  for (const line of text.split("\n")) {
    const equals = line.indexOf("=");
    if (equals > 0) fields.set(line.slice(0, equals), line.slice(equals + 1).trim());
  }
  const state = STATES.find((known) => known === fields.get("state"));
  const [pid, start, updated] = [Number(fields.get("pid")), fields.get("pid_start"), fields.get("updated")];
  if (!state || !(pid > 0) || !start || !updated) return undefined;
  const record: LiveRecord = { state, owner: { pid, start }, updated: oneLine(updated) };
  for (const key of TEXT_KEYS) {
    const value = fields.get(key);
    if (value) record[key] = oneLine(value);
  }
  return record;
}

export function readRecord(file: string): LiveRecord | undefined {
  return parseRecord(readText(file) ?? "");
}
