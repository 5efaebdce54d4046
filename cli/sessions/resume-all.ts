// evenkeel resume --all. It takes no lock of its own, so one that is frozen holds up no other.
import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { findPolicy } from "../../shared/policy/load.ts";
import { taskPath } from "../../shared/state/paths.ts";
import { queuePrompt } from "../../shared/state/queued-prompt.ts";
import { attempt } from "../../shared/state/read.ts";
import { noteTimerRun } from "../../shared/state/timer.ts";
import { readLaunch } from "../../shared/task/launch.ts";
import { readTaskState, updateTask } from "../../shared/task/store.ts";
import { messageOf, printable, timestamp } from "../../shared/text/text.ts";
import { checkAlerts, recordWhatIsSeen } from "../alerts/check.ts";
import { report, table } from "../command.ts";
import { packagePath } from "../installed.ts";
import { validPolicy } from "../policy/valid.ts";
import { type ObservedTask, observeTasks } from "../status/observe.ts";
import { readConversation } from "./conversation.ts";
import { carryOnPrompt } from "./remaining.ts";

const POLL_MS = 50;
/** Each host is given this long to start before the next one is, so that a fleet does not start at once. */
const START_MS = 10_000;

interface Result {
  task: string;
  action: "started" | "woken" | "waiting" | "left";
  detail: string;
}

async function start(task: string): Promise<Result> {
  // A mistake in the policy stops every start, and must not use the tries up.
  await validPolicy(readLaunch(task)?.policy ?? findPolicy());
  const output = taskPath(task, "output.log");
  const file = openSync(output, "a", 0o600);
  const child = spawn(process.execPath, [packagePath("dist/cli.mjs"), "resume", task, "--continue", "--by-timer"], {
    detached: true,
    stdio: ["ignore", file, file],
    // Each task has its own record, whatever this process was given.
    env: { ...process.env, EVENKEEL_LIVE_MODEL_FILE: undefined },
  });
  closeSync(file);
  child.unref();
  const hasStarted = (): boolean =>
    readTaskState(task)?.owner.is === "open" || child.exitCode !== null || child.signalCode !== null;
  for (let waited = 0; waited < START_MS && !hasStarted(); waited += POLL_MS) await sleep(POLL_MS);
  const refused = child.exitCode === 2 || child.exitCode === 3;
  return {
    task,
    action: refused ? "left" : "started",
    detail: `${refused ? "it could not be resumed; the reason" : "its output"} is in ${output}`,
  };
}

function prompt({ task, pointer }: ObservedTask): Result {
  if (!pointer) return { task, action: "left", detail: "it has no pointer" };
  const text = carryOnPrompt(readConversation(pointer.file));
  updateTask(task, ({ work }) => {
    if (work.is !== "failed") return [];
    queuePrompt(task, text);
    return [{ type: "prompted" }];
  });
  return { task, action: "woken", detail: "its session is still open" };
}

async function carryOn(task: string): Promise<Result | undefined> {
  // Starting the others has taken time.
  const [observed] = observeTasks({ task });
  const restart = observed?.restart;
  if (!observed || !restart) return undefined;
  switch (restart.action) {
    case "start":
      return start(task);
    case "prompt":
      return prompt(observed);
    case "wait":
      return { task, action: "waiting", detail: `until ${timestamp(restart.until)}` };
    case "leave":
      return { task, action: "left", detail: `${restart.why}: evenkeel resume ${task} --continue` };
  }
}

export async function resumeAll(json: boolean | undefined): Promise<number> {
  attempt(() => noteTimerRun(Date.now()));
  const tasks = observeTasks({});
  for (const observed of tasks) recordWhatIsSeen(observed);
  const results: Result[] = [];
  for (const { task, restart, panel, state } of tasks) {
    if (!restart || panel || state.facts.cwd) continue;
    const result = await carryOn(task).catch((error): Result => ({ task, action: "left", detail: messageOf(error) }));
    if (result) results.push(result);
  }
  // After the restarts, so that a crash that they have mended wakes nobody.
  await checkAlerts(results.length > 0 ? observeTasks({}) : tasks);
  report(json, results, () =>
    results.length > 0 ? printable(table(results.map(Object.values))) : "No task needs resuming.",
  );
  return 0;
}
