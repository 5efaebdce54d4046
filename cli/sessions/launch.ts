// The one way that a task's host is started: by `run`, by `resume` and for a panel's members.

import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { join, quote } from "shlex";
import { namedModel } from "../../shared/hosts/launch-line.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { readClock } from "../../shared/state/clock.ts";
import { type Lock, readLock, takeLock } from "../../shared/state/lock.ts";
import { guardedLaunchPath, launchPath, statePath, taskPath } from "../../shared/state/paths.ts";
import { validPointer, writePointer } from "../../shared/state/pointer.ts";
import { identify, isAlive, presenceOf, thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import type { Mode, ProcessId } from "../../shared/state/schema.ts";
import { makeFolder, writeText } from "../../shared/state/write.ts";
import { HOME_FLAG, LAUNCH_FLAG, LAUNCHER_FLAG } from "../../shared/task/assignment.ts";
import type { Exited, Launched, TaskEvent } from "../../shared/task/events.ts";
import { type Launch, writeLaunch } from "../../shared/task/launch.ts";
import { unreportedExit } from "../../shared/task/owners.ts";
import { hasLeft, newTask, type TaskState } from "../../shared/task/state.ts";
import { readTaskState, updateTask } from "../../shared/task/store.ts";
import { Refusal, say } from "../command.ts";
import { hostCommand, onPath, packagePath, wrappedHostCommand } from "../installed.ts";
import { launchOverlayOf } from "../policy/omp/overlay.ts";

const POLL_MS = 100;

/** One start of a task's host. */
export interface Start {
  task: string;
  /** What is stored, for the next start. */
  launch: Launch;
  /** What the host is given this time. */
  args: string[];
  mode: Mode;
  expectsRun: boolean;
  policy: Policy;
  /** The one chosen from the launch's class. */
  model?: string;
  session?: { dir: string; file: string };
  isByTimer?: boolean;
  /** The agent has finished, and only its check is left. */
  isCheckOnly?: boolean;
  /** The task's state before its lock was taken. */
  earlier?: TaskState;
  /** More variables, which are not stored. */
  env?: Record<string, string>;
}

export interface Invocation {
  words: string[];
  /** Over the caller's own. Undefined unsets. */
  env: Record<string, string | undefined>;
  start: Start;
}

export function requiredCommand(launch: Pick<Launch, "host" | "program" | "wrapper" | "cwd">): string[] {
  const { host, program, wrapper = [], cwd } = launch;
  const [outermost] = wrapper;
  if (outermost && !(outermost.includes("/") ? existsSync(resolve(cwd, outermost)) : onPath(outermost)))
    throw new Refusal(2, `cannot run ${outermost}, the wrapper; install it and put it on PATH`);
  const isGone = program !== undefined && !existsSync(program);
  const command = outermost ? wrappedHostCommand(host, program) : !isGone && hostCommand(host, program);
  if (command) return [...wrapper, ...command];
  throw new Refusal(2, `cannot run ${program ?? host}; install it and put it on PATH (omp needs Bun)`);
}

function overlayWords({ task, launch, policy }: Start): string[] {
  const { overlayFlag } = PROFILES[launch.host];
  const isNeeded = policy.file !== undefined || !policy.fallback.enabled;
  return overlayFlag && isNeeded ? [overlayFlag, launchPath(task, "overlay.yml")] : [];
}

/** Works out the command, and touches nothing. */
export function invocationOf(start: Start, hasLauncher = true): Invocation {
  const { task, launch, session, policy } = start;
  const command = requiredCommand(launch);
  const { resumeFlag, conflict } = PROFILES[launch.host];
  const objection = conflict?.(start.args);
  if (objection) throw new Refusal(2, objection);
  const words = [
    ...command,
    ...["-e", packagePath("entry.mjs"), "--session-dir", session?.dir ?? taskPath(task, "sessions")],
    ...(session ? [resumeFlag, session.file] : []),
    ...overlayWords(start),
    ...(launch.wrapper && hasLauncher ? [`--${LAUNCHER_FLAG}`, thisProcess().start] : []),
    ...[`--${HOME_FLAG}`, statePath(), `--${LAUNCH_FLAG}`, task],
    ...(start.model ? ["--model", start.model] : []),
    ...start.args,
  ];
  const env = {
    EVENKEEL_TASK: task,
    EVENKEEL_HOME: statePath(),
    EVENKEEL_POLICY: policy.file,
    EVENKEEL_LIVE_MODEL_FILE: launch.recordFile,
    // This launch is deliberate, even if an agent made it.
    EVENKEEL_CLAIMED_TASK: undefined,
    EVENKEEL_CLAIMED_FILE: undefined,
    ...launch.env,
    ...start.env,
  };
  return { words, env, start };
}

export function writeLaunchFiles({ start }: Invocation, launch: Launch = start.launch): void {
  if (!writeLaunch(start.task, launch))
    say(
      `warning: ${guardedLaunchPath(start.task)} cannot be written, so keep ${statePath("launches")} read-only to the agent`,
    );
  if (!start.session) makeFolder(taskPath(start.task, "sessions"));
  writeOverlay(start);
}

export function writeOverlay(start: Start): void {
  const [, overlay] = overlayWords(start);
  if (overlay) writeText(overlay, launchOverlayOf(start.policy, start.model ?? namedModel(start.args)));
}

export function asShell({ words, env, start }: Invocation): string {
  const variables = Object.entries(env).flatMap(([name, value]) => (value ? `${name}=${quote(value)}` : []));
  return `cd ${quote(start.launch.cwd)} && ${variables.join(" ")} ${join(words)}`;
}

/** Stores the launch, and makes the task unfinished from now on. Returns false if it was stopped before the timer came. */
export function reportLaunch(
  invocation: Invocation,
  { activity, isQueued }: Pick<Launched, "activity" | "isQueued"> = { activity: "starting" },
): boolean {
  const { task, launch, mode, expectsRun, isByTimer = false, policy, earlier } = invocation.start;
  writeLaunchFiles(invocation);
  const facts = { host: launch.host, policy: policy.file, quietSeconds: policy.alerts.quiet_seconds };
  const launched: Launched = {
    type: "launched",
    launcher: thisProcess(),
    mode,
    expectsRun,
    isByTimer,
    hasCheck: launch.check !== undefined,
    isQueued,
    facts,
    activity,
  };
  // The launcher holds the task, so its earlier owner has gone, or has been declared so.
  const events = ({ owner }: TaskState): TaskEvent[] => (hasLeft(owner) ? [launched] : [{ type: "exited" }, launched]);
  const state = updateTask(task, events, { ifMissing: earlier ?? newTask(readClock()) });
  forgetUnseenOwner(invocation.start);
  return state?.owner.is === "starting";
}

/** The host must not take the task's earlier owner, which it may be unable to see, for a live one. */
export function forgetUnseenOwner({ task, launch }: Start): void {
  const pointer = validPointer(task);
  if (pointer?.owner && (launch.wrapper || presenceOf(pointer.owner) === "unknown"))
    writePointer({ ...pointer, owner: undefined });
}

/** Nothing is reported once another command has taken the task. */
export function reportWhileHeld(task: string, lock: Lock, event: TaskEvent): TaskState | undefined {
  return attempt(() => updateTask(task, () => (readLock(lock.folder).turn === lock.turn ? [event] : [])));
}

/** The task's host, if it is alive and has opened its session. Under a wrapper, it is not the launcher's child. */
export function openHostOf(task: string): ProcessId | undefined {
  const owner = readTaskState(task)?.owner;
  const isHost = owner !== undefined && !owner.launcher && owner.id.start !== thisProcess().start;
  return isHost && isAlive(owner.id) ? owner.id : undefined;
}

/** The exit of a wrapper that its host outlives says nothing of the work. */
async function reportExit(task: string, lock: Lock, exit: Exited): Promise<Exited> {
  const survivor = readLock(lock.folder).turn === lock.turn ? openHostOf(task) : undefined;
  if (!survivor) {
    reportWhileHeld(task, lock, exit);
    return exit;
  }
  while (isAlive(survivor)) await sleep(POLL_MS);
  attempt(() => updateTask(task, (state) => unreportedExit(task, state)));
  return { type: "exited", code: 0 };
}

/** Follows `reportLaunch`. `exit` is settled once the host has gone and that has been reported. */
export function startHost(
  { start, env, words: [program = "", ...args] }: Invocation,
  lock: Lock,
  options: SpawnOptions,
): { child: ChildProcess; held: Lock; exit: Promise<Exited> } {
  const child = spawn(program, args, { ...options, cwd: start.launch.cwd, env: { ...process.env, ...env } });
  const host = child.pid === undefined ? undefined : identify(child.pid);
  // The host holds the task from here on, even if this process is killed.
  const held = (host && takeLock(lock, host)) ?? lock;
  if (host) reportWhileHeld(start.task, held, { type: "spawned", host });
  const gone = Promise.withResolvers<Exited>();
  child.once("exit", (code, signal) =>
    gone.resolve({ type: "exited", code: code ?? undefined, signal: signal ?? undefined }),
  );
  child.on("error", (error) => {
    if (host) return;
    say(`cannot start ${program}: ${error.message}`);
    gone.resolve({ type: "exited", code: 1 });
  });
  return { child, held, exit: gone.promise.then((exit) => reportExit(start.task, held, exit)) };
}
