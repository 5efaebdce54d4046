// The record, for the person at the terminal.
import type { Facts } from "../../shared/state/record.ts";
import { driftNote, waitNotes } from "../../shared/task/causes.ts";

export function footer(facts: Facts, now: number): string | undefined {
  const { state, model, recorded, drift } = facts;
  if (state === "waiting") return ["waiting", ...waitNotes(facts, now)].join(" · ");
  return drift && `model-drift: ${model} live (recorded ${recorded})`;
}

export function explain(facts: Facts, now: number): string[] {
  const { state, model, drift, reason, error, notice } = facts;
  return [
    [`state: ${state}`, `model: ${model ?? "none"}`, ...waitNotes(facts, now)].join(" · "),
    drift && `model-drift: ${model}, ${driftNote(facts)}`,
    reason && `reason: ${reason}`,
    notice && `notice: ${notice}`,
    error && `run-error: ${error}`,
  ].filter((line): line is string => Boolean(line));
}
