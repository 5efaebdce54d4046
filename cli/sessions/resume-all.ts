// evenkeel resume --all
import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { findPolicy } from "../../shared/policy/load.ts";
import { startSender } from "../../shared/session/incident.ts";
import { queuedAlerts } from "../../shared/state/alerts.ts";
import { appendHistory, readHistory } from "../../shared/state/history.ts";
import { readLock, takeLock } from "../../shared/state/lock.ts";
import { panelOfTask } from "../../shared/state/panel.ts";
import { statePath, taskPath } from "../../shared/state/paths.ts";
import { validPointer } from "../../shared/state/pointer.ts";
import { isAlive, thisProcess } from "../../shared/state/processes.ts";
import { leaveWake } from "../../shared/state/task-files.ts";
import { messageOf, printable, timestamp } from "../../shared/text/text.ts";
import { noticeIncidents } from "../alerts/notice.ts";
import { report, table } from "../command.ts";
import { packagePath } from "../installed.ts";
import { validPolicy } from "../policy/valid.ts";
import { readTasks } from "../status/tasks.ts";
import { revivalOf, triesIn } from "./revival.ts";
import { continuationOf } from "./unfinished.ts";

const POLL_MS = 50;
/** Each host is given this long to start before the next one is, so that a fleet does not start at once. */
const START_MS = 10_000;

interface Outcome {
  task: string;
  action: "started" | "woken" | "waiting" | "left";
  detail: string;
}

async function start(task: string): Promise<Outcome> {
  const output = taskPath(task, "output.log");
  const file = openSync(output, "a", 0o600);
  // Each task has its own policy and record, whatever this process was given.
  const env = { ...process.env, EVENKEEL_LIVE_MODEL_FILE: undefined, EVENKEEL_BY_TIMER: task };
  const child = spawn(process.execPath, [packagePath("dist/cli.mjs"), "resume", task, "--continue"], {
    detached: true,
    stdio: ["ignore", file, file],
    env,
  });
  closeSync(file);
  child.unref();
  const hasStarted = (): boolean =>
    isAlive(validPointer(task)?.owner) || child.exitCode !== null || child.signalCode !== null;
  for (let waited = 0; waited < START_MS && !hasStarted(); waited += POLL_MS) await sleep(POLL_MS);
  const refused = child.exitCode === 2 || child.exitCode === 3;
  return {
    task,
    action: refused ? "left" : "started",
    detail: `${refused ? "it could not be resumed; the reason" : "its output"} is in ${output}`,
  };
}

async function revive(task: string): Promise<Outcome | undefined> {
  // Starting the others has taken time.
  const [status] = readTasks({ task });
  const pointer = validPointer(task);
  const revival = status && revivalOf(status, pointer, triesIn(readHistory(task)), Date.now());
  if (!revival) return undefined;
  if (revival.action === "wait") return { task, action: "waiting", detail: `until ${timestamp(revival.until)}` };
  if (revival.action === "leave")
    return { task, action: "left", detail: `${revival.why}: evenkeel resume ${task} --continue` };
  // A mistake in the policy stops every start, and must not use the tries up.
  if (revival.action === "start") await validPolicy(pointer?.policy ?? findPolicy());
  appendHistory(task, { event: "retried" });
  if (revival.action === "start") return start(task);
  leaveWake(task, (pointer && continuationOf(pointer.file, true)) ?? "");
  return { task, action: "woken", detail: "its session is still open" };
}

export async function resumeAll(json: boolean | undefined): Promise<number> {
  const seen = readLock(statePath("resume-all.lock"));
  if (isAlive(seen.holder) || !takeLock(seen, thisProcess())) {
    report(json, [], () => "Another `evenkeel resume --all` is at work.");
    return 0;
  }
  const outcomes: Outcome[] = [];
  const tasks = readTasks({});
  await noticeIncidents(tasks);
  if (queuedAlerts().length > 0) startSender(); // A restart may have taken the last one.
  for (const { task, attention } of tasks) {
    // A panel starts its own members, under its own guard.
    if (!attention || panelOfTask(task) || !existsSync(taskPath(task, "pointer.json"))) continue;
    const failed = (error: unknown): Outcome => ({ task, action: "left", detail: messageOf(error) });
    outcomes.push(...[(await revive(task).catch(failed)) ?? []].flat());
  }
  report(json, outcomes, () =>
    outcomes.length > 0 ? printable(table(outcomes.map(Object.values))) : "No task needs resuming.",
  );
  return 0;
}
