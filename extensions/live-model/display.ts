// The record, for the person at the terminal.
import type { Facts } from "../../shared/state/record.ts";

const CAUSES: Record<string, string> = {
  fallback: "a failure moved the session",
  manual: "it was chosen by hand",
  other: "the host or the provider chose it",
};

export function footer({ state, model, recorded, drift, until }: Facts): string | undefined {
  if (state === "waiting") return `waiting until ${until}`;
  return drift && `model-drift: ${model} live (recorded ${recorded})`;
}

export function explain({ state, model, recorded, drift, reason, until, error, notice }: Facts): string[] {
  return [
    `state: ${state} · model: ${model ?? "none"}`,
    drift && `model-drift: ${model} is answering instead of ${recorded}, because ${CAUSES[drift]}`,
    reason && `reason: ${reason}${until ? ` (until ${until})` : ""}`,
    notice && `notice: ${notice}`,
    error && `run-error: ${error}`,
  ].filter((line): line is string => Boolean(line));
}
