// Why a task waits, or is on another model. A session and `status` both use these words.
import type { Facts } from "../state/record.ts";
import { fromNow } from "../text/time.ts";

type Known = Pick<Facts, "state" | "kind" | "until" | "drift" | "recorded">;

export function waitNotes({ state, kind, until }: Known, now: number): string[] {
  const cause = state === "waiting" && kind?.replace("_", " ");
  const reset = (state === "waiting" || state === "failed") && until && `reset ${fromNow(Date.parse(until), now)}`;
  return [cause, reset].filter((note) => typeof note === "string");
}

export function driftNote({ state, kind, drift, recorded }: Known): string | undefined {
  if (drift === "manual") return `switched by hand from ${recorded}`;
  if (drift === "other") return `nobody chose it; expected ${recorded}`;
  const cause = kind && state !== "waiting" && state !== "failed" ? ` (${kind.replace("_", " ")})` : "";
  return drift && `${state === "ended" ? "stood" : "standing"} in for ${recorded}${cause}`;
}
