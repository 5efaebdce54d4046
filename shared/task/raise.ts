// Getting an alert on its way. The sender is a process of its own, so no session waits for the command or is broken by it.
import { dirname } from "node:path";
import { commandLine } from "../command-line.ts";
import type { Policy } from "../policy/load.ts";
import { processState } from "../process-state.ts";
import type { Alert } from "../state/alerts.ts";
import { isLeased, readLock, takeLease } from "../state/lock.ts";
import { statePath } from "../state/paths.ts";
import { identify } from "../state/processes.ts";
import { oneLine, timestamp } from "../text/text.ts";
import type { Incident } from "./incidents.ts";
import { recordFacts } from "./record-facts.ts";
import type { TaskState } from "./state.ts";

/** A sender renews its lease several times in this time, so one that has not is frozen. */
export const SENDER_LEASE_MS = 5000;
/** The variable that hands a sender the alerts that could not be stored. */
export const UNSTORED_ALERTS = "EVENKEEL_UNSTORED_ALERTS";

const SHARED_FACTS = ["model", "recorded", "kind", "error", "reason", "until", "activity", "host", "problem"] as const;

export interface IncidentAlert {
  alert: Alert;
  key: string;
  episode: number;
  /** Names the incident among all on this machine. */
  identity: string;
}

export function alertFor(
  task: string,
  state: TaskState,
  { event, key }: Incident,
  policy: Policy,
  sessionProblem?: string,
): IncidentAlert {
  const known = { activity: state.progress.activity, ...recordFacts(state) };
  const facts = Object.fromEntries(SHARED_FACTS.flatMap((name) => (known[name] ? [[name, oneLine(known[name])]] : [])));
  if (event === "substituted" && state.alerts.substitute) facts.model = state.alerts.substitute;
  if (sessionProblem) facts.session = sessionProblem;
  if (event === "waiting" && state.outage) facts.class = state.outage.className;
  const { command } = policy.alerts;
  const folder = policy.file && dirname(policy.file);
  return {
    alert: { version: 1, command, folder, task, event, at: timestamp(Date.now()), facts },
    key,
    episode: state.alerts.episode,
    identity: [statePath(), task, state.owner.id.start, key].join(" "),
  };
}

/** The senders that this process has started. */
export function senderPids(): Set<number> {
  return processState("sender-pids", () => new Set<number>());
}

function spawnSender(env: Record<string, string | undefined>): number | undefined {
  const [program, args] = commandLine("send-alerts");
  const { spawn } = process.getBuiltinModule("node:child_process");
  const child = spawn(program, args, {
    detached: true,
    stdio: "ignore",
    cwd: "/",
    env: { ...process.env, EVENKEEL_HOME: statePath(), ...env },
  });
  child.on("error", () => undefined).unref();
  if (child.pid) senderPids().add(child.pid);
  return child.pid;
}

/**
 * Makes sure that a sender will look at the tasks after now. One sends at a time, and one more may stand by for its
 * turn. Returns false if the state folder cannot be written.
 */
export function startSender(): boolean {
  try {
    const seen = readLock(statePath("alerts", "standby"));
    const standby = !isLeased(seen, SENDER_LEASE_MS) && takeLease(seen);
    const pid = standby && spawnSender({ [UNSTORED_ALERTS]: undefined });
    if (standby && pid) takeLease(standby, identify(pid));
    return true;
  } catch {
    return false;
  }
}

/** For incidents that no sender could find, because the state folder is full or read-only. */
export function sendUnstored(alerts: IncidentAlert[]): void {
  if (alerts.length > 0) spawnSender({ [UNSTORED_ALERTS]: JSON.stringify(alerts) });
}
