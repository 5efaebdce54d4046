// What a launcher does with the task that it holds: store its stdin, queue, run its host, and then its check.

import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { type Lock, takeLock } from "../../shared/state/lock.ts";
import { launchPath } from "../../shared/state/paths.ts";
import { thisProcess } from "../../shared/state/processes.ts";
import { parentTask } from "../../shared/task/assignment.ts";
import type { Exited, TaskEvent } from "../../shared/task/events.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import type { TaskState } from "../../shared/task/state.ts";
import { readTaskState } from "../../shared/task/store.ts";
import { printable } from "../../shared/text/text.ts";
import { say } from "../command.ts";
import { takeBestModel } from "./class.ts";
import {
  forgetUnseenOwner,
  type Invocation,
  invocationOf,
  reportLaunch,
  reportWhileHeld,
  type Start,
  startHost,
  writeOverlay,
} from "./launch.ts";
import { waitForPlace } from "./queue.ts";
import { requireSession } from "./resumable.ts";
import { startWithPrompt } from "./resume-plan.ts";
import type { Signals } from "./signals.ts";
import { type Stdin, storeStdin } from "./stdin.ts";
import { runCheck, sendBackPrompt } from "./verify.ts";

const CHECK_HEARTBEAT_MS = 15_000;

export interface Launcher {
  start: Start;
  /** It passes to each host, and comes back for the check. */
  lock: Lock;
  signals: Signals;
}

export function reportAs({ start, lock }: Launcher, event: TaskEvent): TaskState | undefined {
  return reportWhileHeld(start.task, lock, event);
}

/** A class is chosen from at the last moment, after any queue. */
function withModel(invocation: Invocation): Invocation {
  const { className } = invocation.start.launch;
  if (className === undefined) return invocation;
  const { model, why } = takeBestModel(invocation.start, className);
  const start = { ...invocation.start, model };
  say(printable(`starting on ${model} (${why})`));
  writeOverlay(start);
  return invocationOf(start);
}

async function runHost(launcher: Launcher, planned: Invocation, stdin: Stdin): Promise<Exited> {
  const { start, signals } = launcher;
  signals.ending.throwIfAborted();
  const invocation = withModel(planned);
  const stored = stdin === "stored" ? openSync(launchPath(start.task, "stdin"), "r") : undefined;
  const input = stored ?? (stdin === "inherit" ? "inherit" : "ignore");
  const { child, held, exit } = startHost(invocation, launcher.lock, { stdio: [input, "inherit", "inherit"] });
  if (stored) closeSync(stored);
  launcher.lock = held;
  signals.child = child;
  return exit.finally(() => {
    signals.child = undefined;
  });
}

/** Runs the check once. Returns the prompt for the agent, if it is to be sent back. */
async function check(launcher: Launcher): Promise<string | undefined> {
  const { launch, policy } = launcher.start;
  const { ending } = launcher.signals;
  ending.throwIfAborted();
  const lock = takeLock(launcher.lock, thisProcess());
  if (!lock) return undefined;
  launcher.lock = lock;

  // It has a deadline of its own, so its silence is no stall.
  const beatMs = Math.min(policy.alerts.quiet_seconds * 250 || CHECK_HEARTBEAT_MS, CHECK_HEARTBEAT_MS);
  const heartbeat = setInterval(() => reportAs(launcher, { type: "progress", activity: "check", agoMs: 0 }), beatMs);
  const result = await runCheck(launch, {
    deadlineMs: policy.tasks.verify_seconds * 1000,
    signal: ending,
    onStart: (process) => reportAs(launcher, { type: "check-started", launcher: thisProcess(), process }),
  }).finally(() => clearInterval(heartbeat));
  ending.throwIfAborted();

  const { failure, output } = result;
  say(failure ? `its check ${failure}${output && `:\n${output}`}` : "its check passed");
  const state = reportAs(launcher, { type: "checked", failure });
  if (state?.work.is !== "starting") return undefined;
  return sendBackPrompt(launch.check ?? "", result, state.check?.sentBack ?? 0);
}

/** The launch decides this, and not the state alone, which the agent may be able to write. */
function isCheckDue({ task, launch, mode, expectsRun }: Start): boolean {
  if (launch.check === undefined || !isHeadless({ mode })) return false;
  const work = readTaskState(task)?.work;
  return work?.is === "checking" || (work?.is === "done" && expectsRun);
}

async function runUntilChecked(launcher: Launcher, invocation: Invocation, stdin: Stdin): Promise<Exited> {
  const { start } = launcher;
  let exit: Exited = start.isCheckOnly ? { type: "exited", code: 0 } : await runHost(launcher, invocation, stdin);
  for (let isDue = start.isCheckOnly || isCheckDue(start); isDue; isDue = isCheckDue(start)) {
    const prompt = await check(launcher);
    if (!prompt) break;
    const again = invocationOf(startWithPrompt(start, requireSession(start.task), prompt));
    forgetUnseenOwner(start);
    exit = await runHost(launcher, again, "ignore");
  }
  return exit;
}

async function takeSteps(launcher: Launcher, invocation: Invocation, given: Stdin): Promise<Exited | undefined> {
  const { start } = launcher;
  const { ending } = launcher.signals;
  // An agent that waits for this task holds a place already, and would never give it up.
  const isQueued = isHeadless(start) && start.policy.tasks.max_running !== undefined && !parentTask();
  if (!reportLaunch(invocation, { activity: given === "store" ? "stdin" : "starting", isQueued })) return undefined;

  const isStored = given === "store" && (await Promise.race([storeStdin(start), once(ending, "abort")]));
  ending.throwIfAborted();
  if (isQueued) await waitForPlace(start, ending);
  return runUntilChecked(launcher, invocation, isStored ? "stored" : given);
}

/** Gives the last host's exit, or the signal that came while there was none. Undefined if a stop came first. */
export async function carryOut(launcher: Launcher, invocation: Invocation, stdin: Stdin): Promise<Exited | undefined> {
  const { ending } = launcher.signals;
  try {
    return await takeSteps(launcher, invocation, stdin);
  } catch (error) {
    if (!ending.aborted) throw error;
    const exit: Exited = { type: "exited", signal: ending.reason };
    reportAs(launcher, exit);
    return exit;
  }
}
