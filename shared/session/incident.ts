// When a task begins to need a person. Every process that notices works out the same key, so it is told once.

import { existsSync } from "node:fs";
import { commandLine } from "../command-line.ts";
import type { Policy } from "../policy/load.ts";
import { claimIncident, noteDelivery, queueAlert } from "../state/alerts.ts";
import { appendHistory } from "../state/history.ts";
import { statePath } from "../state/paths.ts";
import { attempt } from "../state/read.ts";
import { isStalled, type LiveRecord, lastState, type State } from "../state/record.ts";
import { messageOf, oneLine, timestamp } from "../text/text.ts";

const SHARED_FACTS = ["model", "recorded", "kind", "error", "reason", "until", "activity", "host"] as const;

/** `state` is the task's as its reader sees it. */
export function incidentOf(record: LiveRecord, state: State, now: number): { event: string; key: string } | undefined {
  const of = (event: string, mark = ""): { event: string; key: string } => ({
    event,
    key: `${event}-${record.owner.pid}-${mark}`,
  });
  if (state === "failed" || state === "blocked") return of(state, record.since);
  if (state === "dead") return lastState(record) === "idle" ? undefined : of(state, record.owner.start.split("@")[0]);
  if (isStalled(record, now)) return of("stalled", record.progress);
  return record.drift === "other" ? of("substituted", record.model) : undefined;
}

/** The sender is a process of its own, so that no session waits for the command or is broken by it. */
export function startSender(onError: (error: string) => void = () => undefined): void {
  const [program, args] = commandLine("send-alerts");
  if (!existsSync(args[0] ?? "")) onError(`the evenkeel command is not at ${args[0]}`);
  const env = { ...process.env, EVENKEEL_HOME: statePath() };
  const { spawn } = process.getBuiltinModule("node:child_process");
  spawn(program, args, { detached: true, stdio: "ignore", cwd: "/", env })
    .on("error", (error) => attempt(() => onError(messageOf(error))))
    .unref();
}

export function raise(task: string, record: LiveRecord, state: State, { file, alerts }: Policy): void {
  const incident = incidentOf(record, state, Date.now());
  if (!incident || !claimIncident(task, incident.key)) return;
  const { event } = incident;
  // A session writes its other events itself.
  if (event === "dead" || event === "stalled")
    appendHistory(task, { event, detail: record.activity && `in ${record.activity}` });
  if (!file || alerts.command.length === 0) return;
  const facts = Object.fromEntries(SHARED_FACTS.flatMap((key) => (record[key] ? [[key, oneLine(record[key])]] : [])));
  queueAlert({ version: 1, policy: file, task, event, at: timestamp(Date.now()), facts });
  startSender((error) => noteDelivery(task, error));
}
