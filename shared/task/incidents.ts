// The things about a task that need a person. Every process works out the same key for each, so each is told once.
import type { Label } from "../state/record.ts";
import { hasGivenUp } from "./restart.ts";
import { hasLeft, type TaskState } from "./state.ts";

export type IncidentEvent =
  | "failed"
  | "dead"
  | "gave_up"
  | "blocked"
  | "stalled"
  | "waiting"
  | "spending"
  | "unknown"
  | "substituted"
  | "policy"
  | "session";

export interface Incident {
  event: IncidentEvent;
  key: string;
}

function incident(event: IncidentEvent, ...marks: (string | number | undefined)[]): Incident {
  return { event, key: [event, ...marks].join(" ") };
}

export function isPastQuiet({ facts }: TaskState, sinceUptimeMs: number, uptimeMs: number): boolean {
  return facts.quietSeconds > 0 && uptimeMs - sinceUptimeMs > facts.quietSeconds * 1000;
}

/** What keeps the work from going on. There is one such thing at most. */
export function workIncident(state: TaskState, label: Label, uptimeMs: number): Incident | undefined {
  const { work, owner, alerts, outage, progress, since } = state;
  if (work.is === "failed" || work.is === "cut_off") {
    if (hasGivenUp(state)) return incident("gave_up", alerts.episode);
    return work.is === "failed" ? incident("failed", alerts.episode, work.kind) : incident("dead", alerts.episode);
  }
  if (work.is === "queued" && hasLeft(owner)) return incident("dead", alerts.episode);
  if (label === "unknown") return incident("unknown", owner.id.start);
  if (label === "blocked") return incident("blocked", since);
  if (label === "stalled") return incident("stalled", progress.at);
  if (outage?.isAtSpendingCap) return incident("spending", outage.sinceUptimeMs);
  const isLong = outage?.mayNeedPerson && isPastQuiet(state, outage.sinceUptimeMs, uptimeMs);
  return isLong ? incident("waiting", outage.sinceUptimeMs) : undefined;
}

/** What is wrong beside the work. `sessionProblem` is why the session could not be resumed. */
export function otherIncidents({ facts, owner, alerts }: TaskState, sessionProblem: string | undefined): Incident[] {
  const incidents: Incident[] = [];
  if (alerts.substitute) incidents.push(incident("substituted", alerts.substitute));
  if (facts.problem && !hasLeft(owner)) incidents.push(incident("policy", facts.problem));
  if (sessionProblem) incidents.push(incident("session", sessionProblem));
  return incidents;
}
