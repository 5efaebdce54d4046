// When a task begins to need a person. Every process that notices works out the same key, so it is told once.
import { existsSync } from "node:fs";
import { commandLine } from "../command-line.ts";
import type { Policy } from "../policy/load.ts";
import { noteDelivery, queueAlert, tellOnce } from "../state/alerts.ts";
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

/** Throws if the alert cannot be queued. */
export function raise(task: string, record: LiveRecord, state: State, { command }: Policy["alerts"]): void {
  const incident = incidentOf(record, state, Date.now());
  if (!incident) return;
  const { event, key } = incident;
  tellOnce(task, key, () => {
    if (command.length > 0) {
      const facts = Object.fromEntries(
        SHARED_FACTS.flatMap((name) => (record[name] ? [[name, oneLine(record[name])]] : [])),
      );
      queueAlert({ version: 1, command, task, event, at: timestamp(Date.now()), facts });
      attempt(() => startSender((error) => noteDelivery(task, error)));
    }
    // A session writes its other events itself.
    if (event === "dead" || event === "stalled")
      attempt(() => appendHistory(task, { event, detail: record.activity && `in ${record.activity}` }));
  });
}
